"""Sends requests that could be dear to an API whose address space is capped at 2 GB. Linux only."""

import re
from pathlib import Path

import click

from tests.support.costly import REQUESTS, capped_site, send


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
def main(words: tuple[str, ...]) -> None:
    with capped_site() as site:
        api, supervisor = site.api()
        (process,) = supervisor.descendants()
        about = Path(f"/proc/{process.pid}")
        print("| Request | Sent (MB) | Status | Reply (MB) | Processor (s) | Peak (MB) |")
        for name, request in REQUESTS.items():
            if words and not any(word in name for word in words):
                continue
            body = request.body()
            (about / "clear_refs").write_text("5")  # starts the peak afresh
            before = sum(process.cpu_times()[:2])
            status, _, length = send(api, request, body)
            seconds = sum(process.cpu_times()[:2]) - before
            (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", (about / "status").read_text())
            print(
                f"| {name} | {len(body) / 1e6:.1f} | {status} | {length / 1e6:.0f} "
                f"| {seconds:.1f} | {int(peak_kib) * 1024 / 1e6:,.0f} |"
            )


if __name__ == "__main__":
    main()
