"""A callable with the wrong signature draws one short error that says what is wanted."""

import subprocess
import sys

PROGRAM = """
#include <kernsel/knobs/engine.hpp>
struct P {
  int n;
  static constexpr auto describe() { return kernsel::problem("p", kernsel::size("n", &P::n)); }
};
struct K { int a; };
auto start() { return kernsel::engine<P, int>("e").knob("a", &K::a, {1, 2}); }
auto made = start().%s;
"""
CASES = {
    'require("r", [](int, int) { return true; })': "require takes",
    "needs([](const K&) { return 0; })": "this callable takes",
    "launch([](const P&, const K&) {})": "a launch takes",
}

for call, message in CASES.items():
    log = subprocess.run(
        [*sys.argv[1:], "-std=c++17", "-fsyntax-only", "-DKERNSEL_DETAIL_COMPILED", "-xc++", "-"],
        input=PROGRAM % call,
        text=True,
        capture_output=True,
        check=False,
    ).stderr
    assert log.count("error:") == 1 and message in log and len(log) < 3000, log
