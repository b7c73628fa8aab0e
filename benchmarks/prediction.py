"""Seconds for `MCTreeClassifier.predict` on a data frame of a million rows."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.learning import markdown
from benchmarks.learning.fitting import add_release_argument

# Programs, because another release's interpreter runs them too.
_READ = """
import hashlib, json, pickle, sys, time, pandas, mctree
file, pickled, n_rows = sys.argv[1:]
X = pandas.read_csv(file)
y = X.pop(X.columns[-1])
"""
_FIT = """
open(pickled, "wb").write(pickle.dumps(mctree.MCTreeClassifier().fit(X, y)))
"""
_PREDICT = """
model = pickle.load(open(pickled, "rb"))
X = X.sample(int(n_rows), replace=True, random_state=0, ignore_index=True)
seconds = []
for _ in range(3):
    start = time.perf_counter()
    labels = model.predict(X)
    seconds.append(time.perf_counter() - start)
print(json.dumps([min(seconds), hashlib.sha256(str(labels.tolist()).encode()).hexdigest()]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file with the target last")
    parser.add_argument("--rows", type=int, default=1_000_000)
    add_release_argument(parser)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        given = [str(arguments.file), f"{folder}/model.pickle", str(arguments.rows)]

        def run(python: str, program: str) -> str:
            return subprocess.check_output([python, "-P", "-c", _READ + program, *given], text=True)

        run(arguments.release or sys.executable, _FIT)  # so that both predict with one tree
        now, labels = json.loads(run(sys.executable, _PREDICT))
        before, earlier_labels = None, labels
        if arguments.release:
            before, earlier_labels = json.loads(run(arguments.release, _PREDICT))
    if labels != earlier_labels:
        raise SystemExit("The two releases gave different labels.")
    row = [f"{arguments.rows:,}", *markdown.against(now, before, 2)]
    print(markdown.table(["Rows", "Seconds", "Earlier release", "Ratio"], [row]))


if __name__ == "__main__":
    main()
