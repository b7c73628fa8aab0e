"""A small synthetic job, and short ways to write trees for it."""

from tests.tables.samples import job, problem, read

GRADES = ["poor", "fair", "fine"]
LOANS_TABLE = read(
    [
        {
            "score": None if index % 20 == 19 else 500.5 + index * 7 % 300,
            "grade": GRADES[index % 3],
            "day": f"2024-03-{1 + index % 28:02}",
            "y": "bad" if index * 7 % 300 < 100 + 40 * (index % 3 == 0) else "good",
        }
        for index in range(300)
    ]
)
LOANS, LOANS_JOB = problem(LOANS_TABLE)[0], job()


def split(feature, op, yes=None, no=None, **operands):
    children = {"yes": {} if yes is None else yes, "no": {} if no is None else no}
    return {"test": {"feature": feature, "op": op, **operands}, **children}


def below(feature, threshold, yes=None, no=None):
    return split(feature, "<", yes, no, threshold=threshold)
