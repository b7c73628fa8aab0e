"""The serving benchmark's long log: its size, finding a case, and expiry beside predictions.

It is filled through the store, with copies of a real decision under case ids in random order,
which is the worst for their index. That index is built last, so it is a little smaller than one
that has grown.
"""

import random
import statistics
import time
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from benchmarks.wrk import Load, Target, load
from mctree.model.explain.wording import SECONDS_A_DAY
from mctree.settings import Settings
from mctree.store import Database, Store
from mctree.store.decision_ids import time_of
from mctree.store.decision_logs import Log
from mctree.store.sql_tables import decisions
from tests.support.logs import entry, start_log
from tests.support.processes import Deployment, Endpoint, wait_for

_DAYS, _DAYS_KEPT = 1000, 500
_ROWS_A_REQUEST, _REQUESTS_A_COMMIT = 200, 100
_LOOK_UPS = 200


def show_long_log(
    site: Deployment, api: Endpoint, target: Target, n_decisions: int, seconds: int
) -> None:
    """`target` asks the model `logged`, which has made some decisions."""
    url = site.env.get("MCTREE_DATABASE_URL")
    url = url or Settings(data_dir=Path(site.env["MCTREE_DATA_DIR"])).database()
    with closing(Database(url)) as database:
        store = Store(database)
        log = store.decision_logs.of_models(["logged"])["logged"]
        before, started = _bytes(database), time.time()
        _fill(store, log, n_decisions)
        size = (_bytes(database) - before) / n_decisions
        print(
            f"  {size:.0f} bytes a decision, with indexes; filled in {time.time() - started:.0f} s"
        )
        _show_look_ups(api, n_decisions)
        _show_load("nothing expires", load(target, 16, 2 * seconds))

        worker, oldest = site.worker(), _oldest(database, log)
        start_log(api, "logged", keep_days=_DAYS_KEPT)
        wait_for(lambda: _oldest(database, log) != oldest, "expiry to begin")
        oldest, started = _oldest(database, log), time.time()
        during = load(target, 16, 2 * seconds)
        reached, elapsed = _oldest(database, log), time.time() - started
        worker.stop()
        erased = (reached - oldest) / (_DAYS * SECONDS_A_DAY) * n_decisions
        _show_load(f"{erased / elapsed:,.0f} expire a second", during)
        if reached > started - _DAYS_KEPT * SECONDS_A_DAY:
            print("  Expiry ended before the load did. Use more decisions.")


def _case(number: int) -> str:
    """Twelve hex digits, which an odd factor shuffles without a collision."""
    return f"{number * 0x9E3779B97F4B % 16**12:012x}"


def _fill(store: Store, log: Log, n_decisions: int) -> None:
    [of_cases], database, now = decisions.indexes, store.database, time.time()
    with database.write() as connection:
        content = connection.execute(sa.select(decisions.c.content).limit(1)).scalar_one()
        of_cases.drop(connection)
    starts = range(0, n_decisions, _ROWS_A_REQUEST)
    for first in range(0, len(starts), _REQUESTS_A_COMMIT):
        store.decisions.add(
            [
                entry(
                    log,
                    *map(_case, range(start, min(start + _ROWS_A_REQUEST, n_decisions))),
                    at=now - _DAYS * SECONDS_A_DAY * (1 - start / n_decisions),
                    content=content,
                )
                for start in starts[first : first + _REQUESTS_A_COMMIT]
            ]
        )
    with database.write() as connection:
        of_cases.create(connection)


def _show_look_ups(api: Endpoint, n_decisions: int) -> None:
    times = []
    for number in random.Random(0).sample(range(n_decisions), _LOOK_UPS):
        started = time.perf_counter()
        reply = api.client.get("/models/logged/decisions", params={"case_id": _case(number)})
        times.append(1000 * (time.perf_counter() - started))
        [found] = reply.raise_for_status().json()["items"]
        assert found["case_id"] == _case(number) and found["prediction"]["explanation"]
    median, longest = statistics.median(times), max(times)
    print(f"  finding {_LOOK_UPS} cases: median {median:.1f} ms, longest {longest:.1f} ms")


def _show_load(name: str, one: Load) -> None:
    delays = f"p99 {one.p99_ms:.1f} ms, longest {one.longest_ms:.0f} ms"
    print(f"  while {name}: {one.per_second:,.0f} predictions a second, {delays}")


def _bytes(database: Database) -> int:
    query = "SELECT pg_total_relation_size('decisions')"
    if database.is_sqlite:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    with database.read() as connection:
        return int(connection.exec_driver_sql(query).scalar_one())


def _oldest(database: Database, log: Log) -> float:
    query = sa.select(decisions.c.id).filter_by(log=log.number).order_by(decisions.c.id).limit(1)
    with database.read() as connection:
        return time_of(connection.execute(query).scalar_one())
