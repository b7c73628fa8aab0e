"""Load from wrk."""

import json
import secrets
import subprocess
import tempfile
from typing import NamedTuple

import click

from tests.support.jobs import Json

NEW_CASE = "<new case>"  # in a body: twelve random hex digits, drawn for each request

_SCRIPT = """
wrk.method = "%s"
wrk.body = %s
wrk.headers["Content-Type"] = "application/json"
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("\\n%%d %%d %%d %%d %%d\\n", summary.requests, summary.duration,
    latency:percentile(99), latency.max, e.connect + e.read + e.write + e.status + e.timeout))
end
"""
_NEW_CASES = """
math.randomseed(%d)
local before, after = wrk.body:match("(.*)%s(.*)")
function request()
  local case = string.format("%%06x%%06x", math.random(0, 0xffffff), math.random(0, 0xffffff))
  return wrk.format(nil, nil, nil, before .. case .. after)
end
"""


class Target(NamedTuple):
    url: str
    body: Json | None


class Load(NamedTuple):
    requests: int
    per_second: float
    p99_ms: float
    longest_ms: float


def load(target: Target, connections: int, seconds: int) -> Load:
    asked = ("POST", f"[==[{json.dumps(target.body)}]==]") if target.body else ("GET", "nil")
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(_SCRIPT % asked)
        if NEW_CASE in asked[1]:
            script.write(_NEW_CASES % (secrets.randbits(31), NEW_CASE))
        script.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script.name, target.url]
        printed = subprocess.check_output(command, text=True)
    requests, microseconds, p99, longest, errors = map(int, printed.splitlines()[-1].split())
    if errors:
        raise click.ClickException(f"{errors} requests to {target.url} failed.")
    return Load(requests, requests / microseconds * 1e6, p99 / 1000, longest / 1000)
