"""Seconds until a new process can train: with an empty compilation cache, then with a full one."""

import argparse
import os
import subprocess
import sys
import tempfile

from benchmarks.learning import markdown
from benchmarks.learning.fitting import timed


def start(cache: str) -> None:
    command = [sys.executable, "-c", "from mctree.learner import warm_up; warm_up()"]
    subprocess.run(command, env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as cache:
        rows = [[name, f"{timed(start, cache)[1]:.1f}"] for name in ("First, compiling", "Later")]
    print(markdown.table(["Start", "Seconds"], rows))


if __name__ == "__main__":
    main()
