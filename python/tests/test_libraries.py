import math
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kernsel


def made_up_timings():
    """`small` wins below 1,000 rows, and `large` above."""
    rows = [round(2 ** (4 + i / 5)) for i in range(60)]
    return {
        "rows": np.repeat(rows, 2),
        "dtype": ["f16"] * 120,
        "kernel": ["small", "large"] * 60,
        "time_us": [time for each in rows for time in (1 + each / 100, 10 + each / 1000)],
    }


@pytest.fixture(scope="module")
def library():
    return kernsel.learn(made_up_timings(), device="mi300x").library


@pytest.mark.parametrize("form", ["columns", "frame", "file"])
def test_learns_from_any_table(form, tmp_path):
    frame = pd.DataFrame(made_up_timings())
    frame.to_csv(tmp_path / "times.csv", index=False)
    source = {"columns": made_up_timings(), "frame": frame, "file": tmp_path / "times.csv"}[form]
    learned = kernsel.learn(source)
    assert learned.library.fields == ["rows", "dtype"]
    assert learned.library.pick(rows=33, dtype="f16").solution == "small"
    assert learned.library.pick(rows=33_333, dtype="f16").solution == "large"
    assert "geometric mean" in learned.text


def test_a_saved_library_answers_as_before_and_as_the_command_does(library, tmp_path, python):
    library.save(tmp_path / "mine.kernsel")
    loaded = kernsel.load(tmp_path / "mine.kernsel")
    assert loaded.devices == library.devices
    assert sorted(loaded.solutions()) == ["large", "small"]
    draws = random.Random(1)
    for rows in (draws.randrange(1, 10**6) for _ in range(200)):
        ranked = [pick.solution for pick in loaded.rank(2, rows=rows, dtype="f16")]
        assert ranked == [pick.solution for pick in library.rank(2, ROWS=str(rows), dtype="F16")]
        assert ranked[0] == library.pick(rows=np.int64(rows), dtype="f16").solution
    flags = ["--set", "rows=33", "--set", "dtype=f16"]
    explained = python("-m", "kernsel", "explain", tmp_path / "mine.kernsel", *flags)
    assert loaded.explain(rows=33, dtype="f16") in explained


def test_a_pick_outlives_its_library(tmp_path):
    timings = made_up_timings()
    timings["knob_tile"] = [16, 128] * 60
    timings["kernel"] = ["tiled"] * 120
    pick = kernsel.learn(timings).library.pick(rows=int(timings["rows"][0]), dtype="f16")
    assert (pick.solution, pick.knobs) == ("tiled[tile=16]", {"tile": 16})
    assert (pick.origin, pick.confidence) == ("exact", 1)


def test_gemms_get_their_defaults_and_agree_with_the_command(root, python):
    path = root / "tests/samples/gemm_v1.kernsel"
    library = kernsel.load(path, "mi300x")
    pick = library.pick(m=128, n=256, k=64, lda=5004)
    flags = ["-d", "mi300x", "-m", 128, "-n", 256, "-k", 64, "--lda", 5004]
    assert pick.solution in python("-m", "kernsel", "select", path, *flags)


def test_reads_a_library_of_hipblaslt(root, python, tmp_path):
    shared = Path(os.environ.get("KERNSEL_SHARED_DIR", root.parent / "shared"))
    archive = shared / "data/tensile/gfx90a.tar.xz"
    if not archive.exists():
        pytest.skip("hipBLASLt's files are not in the shared folder")
    subprocess.run(["tar", "-xf", archive, "-C", tmp_path], check=True)
    master = tmp_path / "gfx90a/TensileLibrary_lazy_gfx90a.dat"
    pick = kernsel.load(master, "mi210").pick(m=512, n=512, k=512, a_type="f16")
    flags = ["-d", "mi210", "-m", 512, "-n", 512, "-k", 512, "--a-type", "f16"]
    assert str(pick.index) in python("-m", "kernsel", "select", master, *flags)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"rows": 1}, "'dtype' is missing"),
        ({"rows": 1, "dtype": "f16", "colour": 2}, "no field 'colour'"),
        ({"rows": 1.5, "dtype": "f16"}, "rows"),
        ({"rows": 2**70, "dtype": "f16"}, "rows"),
        ({"rows": None, "dtype": "f16"}, "rows"),
        ({"rows": 1, "dtype": "f61"}, "f61"),
    ],
)
def test_a_bad_problem_is_named(library, fields, words):
    with pytest.raises(kernsel.Error, match=words):
        library.pick(**fields)


def test_errors_have_the_cores_code_and_message(tmp_path, root):
    with pytest.raises(kernsel.Error, match="absent") as caught:
        kernsel.load(tmp_path / "absent")
    assert caught.value.code == "io"
    (tmp_path / "junk").write_bytes(b"\xff\xfe junk" * 20)
    with pytest.raises(kernsel.Error, match="junk") as caught:
        kernsel.load(tmp_path / "junk")
    assert caught.value.code == "bad_file"
    with pytest.raises(kernsel.Error, match="mi300x"):
        kernsel.load(root / "tests/samples/gemm_v1.kernsel", "mi300xx")
    with pytest.raises(kernsel.Error, match="rows has 2, kernel has 1"):
        kernsel.learn({"rows": [1, 2], "kernel": ["a"]})


def test_a_store_is_written_read_merged_and_learned_from(tmp_path):
    parts = [kernsel.Store(tmp_path / "first.db"), kernsel.Store()]
    for i, (rows, _, kernel, time_us) in enumerate(zip(*made_up_timings().values(), strict=True)):
        problem = {"rows": rows, "dtype": "f16" if i % 4 < 2 else "f32"}
        parts[i % 2].record("sums", problem, kernel, time_us, "mi300x")
    parts[0].merge(parts[1])

    store = kernsel.Store(tmp_path / "first.db", read_only=True)
    table = pd.DataFrame(store.measurements())
    assert len(table) == 120
    assert {problem["dtype"] for problem in table.problem} == {"f16", "f32"}
    assert math.isclose(table.time_us.sum(), sum(made_up_timings()["time_us"]))
    assert kernsel.learn(store).library.pick(rows=33_333, dtype="f32").solution == "large"
    with pytest.raises(kernsel.Error, match="read"):
        store.record("sums", {"rows": 1, "dtype": "f16"}, "small", 1, "mi300x")
    with pytest.raises(kernsel.Error, match="'rows' is 'many'"):
        parts[0].record("sums", {"rows": "many", "dtype": "f16"}, "small", 1, "mi300x")


def test_the_command_tells_its_version_and_its_failures(python):
    assert python("-m", "kernsel", "--version") == f"kernsel {kernsel.__version__}\n"
    failed = subprocess.run([sys.executable, "-m", "kernsel", "inspect", "absent"], stderr=-1)
    assert failed.returncode == 1
    assert b"absent" in failed.stderr


def test_importing_kernsel_imports_no_other_package(python):
    code = "import sys, kernsel; print({'numpy', 'torch', 'triton'} & sys.modules.keys())"
    assert python("-c", code) == "set()\n"
