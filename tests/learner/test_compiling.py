import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mctree
from mctree.learner import compiling, is_compiled, learn, warm_up
from mctree.learner.collect import Collector
from mctree.learner.kernels import compiler
from mctree.learner.kernels.compiler import Kernel
from mctree.options import JobOptions
from tests.learner.problems import METHODS, mixed_problem, quick, run

_WARM_UP = """
import mctree.learner
from mctree.learner.kernels.compiler import cache_folder, counting
compiled = []
with counting(compiled.append):
    mctree.learner.warm_up(default_only=True)
print(mctree.learner.__file__, cache_folder(), len(compiled), sep="\\n")
"""


@pytest.fixture
def unmarked(monkeypatch, tmp_path):
    """A cache in which no part is marked as compiled, and a log of who then rehearses what."""
    log = []
    monkeypatch.setattr(compiling, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(compiling.joblib, "cpu_count", lambda: 1)
    rehearsals = {part: lambda part=part: log.append(part) for part in compiling._REHEARSALS}
    monkeypatch.setattr(compiling, "_REHEARSALS", rehearsals)
    return log


def test_a_job_reports_and_compiles_only_the_parts_that_it_lacks(unmarked):
    def phases(**options):
        observer, seen = Collector(), []
        observer.progress = lambda progress: seen.append(progress.phase)
        learn(mixed_problem(0), JobOptions(target="y", **options), observer)
        return seen

    assert phases(method="c45")[0] == "compiling"
    assert "compiling" not in phases(method="greedy")
    assert phases(iterations=5)[0] == "compiling"
    assert unmarked == ["growth", "search"]
    assert compiling.is_compiled(default_only=True) and not compiling.is_compiled()


def test_what_the_child_fails_at_is_compiled_here(unmarked, monkeypatch):
    monkeypatch.setattr(compiling.joblib, "cpu_count", lambda: 2)
    for python in "/no/such/python", shutil.which("false"):
        monkeypatch.setattr(sys, "executable", python)
        for mark in compiling.cache_folder().iterdir():
            mark.unlink()
        compiling.warm_up()
        assert compiling.is_compiled()


def test_a_complete_cache_need_not_be_writable(monkeypatch, tmp_path):
    def refuse(**_):
        raise PermissionError

    folder = tmp_path / "mctree" / compiler.cache_folder().name
    folder.mkdir(parents=True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiler.tempfile, "TemporaryFile", refuse)
    monkeypatch.setattr(compiler, "_cache_roots", lambda: iter([tmp_path]))
    assert compiler.cache_folder.__wrapped__() != folder
    (folder / compiler.COMPLETE_MARK).touch()
    assert compiler.cache_folder.__wrapped__() == folder


@pytest.mark.slow
def test_a_second_environment_compiles_nothing(tmp_path):
    warm_up(default_only=True)
    shutil.copytree(Path(mctree.__file__).parent, tmp_path / "mctree", copy_function=shutil.copy)
    elsewhere = {**os.environ, "PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", _WARM_UP], env=elsewhere, text=True)
    source, cache, n_compiled = printed.splitlines()
    assert source.startswith(str(tmp_path))
    assert (cache, n_compiled) == (str(compiler.cache_folder()), "0")


def test_warming_up_leaves_nothing_to_compile():
    warm_up()
    assert is_compiled()
    kernels = [
        value
        for name, module in sys.modules.items()
        if name.startswith("mctree.learner.")
        for value in vars(module).values()
        if isinstance(value, Kernel)
    ]
    before = [len(kernel.signatures) for kernel in kernels]
    problem = mixed_problem(0)
    problem.train.values.flags.writeable = False
    for options in [*map(quick, METHODS), quick("frontier", teacher="auto", time_limit_s=100)]:
        run(problem, **options)
    assert sum(before) > 0
    assert [len(kernel.signatures) for kernel in kernels] == before


def test_without_a_writable_home_the_cache_is_a_private_temporary_folder(tmp_path):
    (tmp_path / "file").touch()
    blocked = dict.fromkeys(["HOME", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(tmp_path / "file"))
    program = (
        "from mctree.learner.kernels import compiler; print(compiler.cache_folder());"
        "import mctree.learner; print(mctree.learner.is_compiled())"
    )
    environment = {**os.environ, **blocked, "TMPDIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    folder, compiled = output.splitlines()
    assert folder.startswith(str(tmp_path / "mctree-kernels-")) and compiled == "False"
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
