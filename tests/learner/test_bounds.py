"""Kernels index without checks, so a slip would corrupt memory silently."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

_READ_PAST_THE_END = """
import numpy as np
from mctree.learner.kernels.primitives import copy_index
copy_index(np.ones((4, 1), np.int64), np.zeros((8, 2), np.int64))
"""


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_learners_tests_pass_with_every_index_checked(tmp_path):
    def python(*arguments):
        checked = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=checked, capture_output=True, text=True)

    assert "IndexError" in python("-c", _READ_PAST_THE_END).stderr
    tests = python("-m", "pytest", "-xq", "-m", "not slow", str(Path(__file__).parent))
    assert tests.returncode == 0, tests.stdout[-5000:]
