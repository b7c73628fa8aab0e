"""Records a release's public names and their parameters: python -m tests.public_names.record"""

import inspect
import json
import pkgutil
from pathlib import Path

import mctree

FOLDER = Path(__file__).parent


def parameters(thing):
    """Each as [name, kind, is required]; None for what is not called."""
    if not callable(thing):
        return None
    return [
        [p.name, p.kind.name, p.default is p.empty and not p.kind.name.startswith("VAR_")]
        for p in inspect.signature(thing).parameters.values()
    ]


def public_names():
    """Each like mctree:MCTreeClassifier.fit."""
    for name in mctree.__all__:
        yield f"mctree:{name}"
        yield from (f"mctree:{name}.{member}" for member in _members(getattr(mctree, name)))


def _members(thing):
    bases = [base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("mctree")]
    # scikit-learn puts methods of its own into a subclass.
    return sorted({n for base in bases for n in vars(base) if not n.startswith(("_", "set_"))})


def record():
    lines = [
        f"{json.dumps(name)}: {json.dumps(parameters(pkgutil.resolve_name(name)))}"
        for name in public_names()
    ]
    (FOLDER / f"{mctree.__version__}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
