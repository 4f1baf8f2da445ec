"""The `kernsel` command, which is the C++ program that came with the package."""

import os
import signal
import sys
from pathlib import Path

from kernsel import _native


def main() -> None:
    folder = Path(_native.__file__).parent
    libraries = filter(None, [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(
        folder / "bin" / "kernsel",
        ["kernsel", *sys.argv[1:]],
        {**os.environ, "LD_LIBRARY_PATH": ":".join(libraries)},
    )


if __name__ == "__main__":
    main()
