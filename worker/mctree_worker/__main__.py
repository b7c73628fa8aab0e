"""Starts a worker. `mctree worker` replaces itself with this."""

import argparse
import sys

from mctree.errors import MctreeError
from mctree.supervised import stop_with_supervisor


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m mctree_worker", description=__doc__)
    parser.add_argument("--concurrency", type=int, default=1, help="jobs at a time")
    parser.add_argument("--name", help="unique among live workers (default: a random one)")
    arguments = parser.parse_args()
    stop_with_supervisor()
    try:
        from mctree_worker.app import run_worker  # slow, so after the arguments are checked

        sys.exit(run_worker(arguments.concurrency, arguments.name))
    except MctreeError as error:
        sys.exit(f"Error: {error.detail}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
