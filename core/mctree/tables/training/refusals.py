"""How a job's option is refused."""

from mctree.errors import Invalid


def refused(field: str, finding: str) -> Invalid:
    return Invalid(f"{field}: {finding}", field=field)
