"""Records a release's public names and their parameters: python -m tests.public_names.record"""

import dataclasses
import importlib
import inspect
import json
import symtable
from pathlib import Path

from pydantic import BaseModel

from mctree.version import __version__

FOLDER = Path(__file__).parent
PACKAGES = ("mctree", "mctree.learner", "mctree.model.export", "mctree.store", "mctree.tables")
MODULES = ("mctree.errors", "mctree.estimator", "mctree.options", "mctree.settings")
SINGLE_NAMES = ("mctree_service.app:create_app",)


def find(name):
    """`name` is like mctree.tables:Binder.frame."""
    module, _, path = name.partition(":")
    found = importlib.import_module(module)
    for part in path.split("."):
        # A field without a default is no attribute of its class.
        found = None if part in _fields(found) else getattr(found, part)
    return found


def parameters(thing):
    """Each as [name, kind, is required]; None for what is not called."""
    if not (inspect.isroutine(thing) or inspect.isclass(thing)):
        return None
    if inspect.isclass(thing) and issubclass(thing, BaseModel):
        return [[name, "KEYWORD_ONLY", f.is_required()] for name, f in thing.model_fields.items()]
    try:
        signature = inspect.signature(thing)
    except ValueError:  # a TypedDict
        return None
    return [
        [p.name, p.kind.name, p.default is p.empty and not p.kind.name.startswith("VAR_")]
        for p in signature.parameters.values()
    ]


def _fields(thing):
    if not inspect.isclass(thing):
        return []
    if dataclasses.is_dataclass(thing):
        return [field.name for field in dataclasses.fields(thing)]
    return list(thing.model_fields) if issubclass(thing, BaseModel) else []


def _is_ours(thing):
    return getattr(thing, "__module__", "").startswith("mctree")


def _top_names():
    yield from SINGLE_NAMES
    for package in PACKAGES:
        yield from (f"{package}:{name}" for name in importlib.import_module(package).__all__)
    for module in MODULES:
        source = inspect.getsource(importlib.import_module(module))
        for symbol in symtable.symtable(source, module, "exec").get_symbols():
            if symbol.is_assigned() and not symbol.get_name().startswith("_"):
                yield f"{module}:{symbol.get_name()}"


def _members(thing):
    if not inspect.isclass(thing):
        return []
    bases = [base for base in thing.__mro__ if _is_ours(base)]
    names = {*_fields(thing), *(name for base in bases for name in vars(base))}
    # pydantic and scikit-learn put names of their own into a subclass.
    foreign = ("_", "model_", "set_fit_", "set_score_")
    return sorted(name for name in names if not name.startswith(foreign))


def record():
    names = [
        full
        for name in _top_names()
        for full in (name, *(f"{name}.{member}" for member in _members(find(name))))
    ]
    lines = [f"{json.dumps(name)}: {json.dumps(parameters(find(name)))}" for name in names]
    (FOLDER / f"{__version__}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
