"""How kernels are compiled, and where the machine code is kept."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba.core.caching import UserProvidedCacheLocator

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they do without numba's runtime. Its reference counts, one for each
# array of each tuple passed, would otherwise dominate both compiling and running.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

# Wraps a constant argument, for which numba would compile the callee once more.
as_int = cast(Callable[[Any], int], np.int64)


class BuildLocator(UserProvidedCacheLocator):
    """Finds machine code by the build's content. numba's own locators add the source's path."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._py_file = source
        self._lineno = function.__code__.co_firstlineno
        self._cache_path = str(cache_folder() / function.__module__)

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "BuildLocator":
        return cls(function, source)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba reads this setting as it wraps a function; other users of numba keep theirs.
    config: Any = numba.config
    theirs, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{__name__}.BuildLocator"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        config.CACHE_LOCATOR_CLASSES = theirs


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as part of them."""
    options = {**_OPTIONS, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """Paste a function into its caller: each level of calls optimises all below it once more."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def cache_folder() -> Path:
    """A writable folder for this very build: numba misses edits to a callee in another file."""
    build = _build_digest()
    for root in _cache_roots():
        folder = root / "mctree" / build
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    private = Path(tempfile.mkdtemp(prefix="mctree-kernels-"))
    atexit.register(_remove_own_folder, private, os.getpid())
    return private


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
    tools = (sys.version, numba.__version__, np.__version__)
    processor = (binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten())
    digest = hashlib.sha256(repr((tools, processor)).encode())
    for source in sorted(here.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:20]
