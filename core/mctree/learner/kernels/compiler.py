"""How kernels are compiled, and where the machine code is kept."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba.core import event
from numba.core.caching import UserProvidedCacheLocator

from mctree.learner.kernels.pipelines import InnerCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they do without numba's runtime. Its reference counts, one for each
# array of each tuple passed, would otherwise dominate both compiling and running.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

COMPLETE_MARK = "complete"  # a file in a cache folder to which nothing more will be written

_declared: set[Callable[..., Any]] = set()

# These wrap a constant argument, for which numba would compile the callee once more.
as_int = cast(Callable[[Any], int], np.int64)
as_bool = cast(Callable[[Any], bool], np.bool_)


class BuildLocator(UserProvidedCacheLocator):
    """Finds machine code by the build's content. numba's own locators add the source's path."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._py_file = source
        self._lineno = function.__code__.co_firstlineno
        self._cache_path = str(cache_folder() / function.__module__)

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "BuildLocator":
        return cls(function, source)


class Kernel:
    """Python calls its machine code. Another kernel links its intermediate code instead."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # numba reads this setting as it wraps a function; other users of numba keep theirs.
        config: Any = numba.config
        theirs = config.CACHE_LOCATOR_CLASSES
        config.CACHE_LOCATOR_CLASSES = f"{__name__}.BuildLocator"
        try:
            self._compiled: Any = numba.njit(cache=True, pipeline_class=KernelCompiler, **_OPTIONS)(
                function
            )
        finally:
            config.CACHE_LOCATOR_CLASSES = theirs
        self._linked = inner(function)  # its type holds it only weakly
        self._numba_type_ = cast(Any, self._linked)._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)

    @property
    def signatures(self) -> list[Any]:
        """The types of arguments for which it is ready."""
        return list(self._compiled.signatures)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return cast(Function, Kernel(function))


def inner(function: Function, **more: bool) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    _declared.add(function)
    options = {**_OPTIONS, **more, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(pipeline_class=InnerCompiler, **options)(function))


def inlined(function: Function) -> Function:
    """An inner function that LLVM must paste into its callers."""
    return inner(function, forceinline=True)


class _Counter(event.Listener):
    def __init__(self, progress: Callable[[float], None]) -> None:
        self._progress, self._waiting = progress, set(_declared)

    def on_start(self, compiling: Any) -> None:
        """Only finished functions count."""

    def on_end(self, compiling: Any) -> None:
        if (function := compiling.data["dispatcher"].py_func) in self._waiting:
            self._waiting.remove(function)
            self._progress(1 - len(self._waiting) / len(_declared))


def counting(progress: Callable[[float], None]) -> AbstractContextManager[None]:
    """Meanwhile, report the share of all kernels and inner functions that has been compiled."""
    installed = event.install_listener("numba:compile", _Counter(progress))
    return cast(AbstractContextManager[None], installed)


@cache
def cache_folder() -> Path:
    """A folder for this very build: numba misses edits to a callee in another file."""
    build = _build_digest()
    for root in _cache_roots():
        folder = root / "mctree" / build
        try:
            if not (folder / COMPLETE_MARK).exists():
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    private = Path(tempfile.mkdtemp(prefix="mctree-kernels-"))
    atexit.register(_remove_own_folder, private, os.getpid())
    (folder := private / "mctree" / build).mkdir(parents=True)
    return folder


def _remove_own_folder(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _cache_roots() -> Iterator[Path]:
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        if os.environ.get(variable):
            yield Path(os.environ[variable])
    try:
        yield Path.home() / ".cache"
    except RuntimeError:
        return


def _build_digest() -> str:
    here = Path(__file__).parent
    config: Any = numba.config
    tools = (sys.version, numba.__version__, np.__version__, config.BOUNDSCHECK)
    # An image is compiled for a named processor, such as "generic", to run on any host.
    name, features = config.CPU_NAME, config.CPU_FEATURES
    processor = (
        name or binding.get_host_cpu_name(),
        binding.get_host_cpu_features().flatten() if features is None else features,
    )
    digest = hashlib.sha256(repr((tools, processor)).encode())
    for source in sorted(here.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:20]
