"""Uploads damaged files of every binary format to a real API, predicting after each. Linux only."""

from collections import Counter

import click

from tests.support.damage import answers, damaged_files

_PATIENCE_S = 10


@click.command(help=__doc__)
@click.option("--files", default=2000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(files: int, seed: int) -> None:
    answered = list(answers(damaged_files(files, seed)))
    for status, count in sorted(Counter(answer.status for answer in answered).items()):
        slowest = max((a for a in answered if a.status == status), key=lambda a: a.seconds)
        print(f"{status}: {count} files, slowest {slowest.seconds:.1f} s for {slowest.name}")
    failed = [answer for answer in answered if answer.fault or answer.seconds > _PATIENCE_S]
    print(*failed, f"{len(failed)} of {len(answered)} failed.", sep="\n")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
