import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mctree.errors import NotFound, StoreUnavailable
from mctree.store.decision_ids import shown_id
from mctree.store.decision_logs import ROWS_A_STEP
from mctree.store.decisions import Period
from mctree_service.decision_writer import DecisionWriter
from tests.support.logs import bare_log, entry
from tests.support.work import row_counts

DAY = 86_400


def cases(store, log, period=Period(), case_id=None):  # noqa: B008
    return [d.case_id for d in store.decisions.page(log, period, case_id, 1000, None).items]


def test_expired_decisions_are_out_of_reach_at_once_and_erased_in_steps(store):
    log, endless = bare_log(store, "m", keep_days=2), bare_log(store, "endless")
    long_ago = time.time() - 2.01 * DAY
    old = entry(log, *["old"] * (ROWS_A_STEP + 1), at=long_ago, key=b"old")
    recent = entry(log, "recent", at=time.time() - 1.99 * DAY, key=b"recent")
    store.decisions.add([old, recent, entry(endless, "old", at=long_ago)])

    assert cases(store, log) == ["recent"]
    with pytest.raises(NotFound):
        store.decisions.get(shown_id(old.first_id))
    assert store.decisions.set_outcomes(log, {"old": {"y": 1}}, {}) == (set(), set())

    assert not store.decision_logs.collect_garbage(seconds=0)
    assert row_counts(store)["decisions"] == 3
    assert store.decision_logs.collect_garbage(seconds=0)
    assert (row_counts(store)["decisions"], row_counts(store)["decision_retries"]) == (2, 1)
    assert (cases(store, log), cases(store, endless)) == (["recent"], ["old"])


def test_a_key_is_used_once_in_a_log_even_within_one_commit(store):
    log, other = bare_log(store, "m"), bare_log(store, "other")
    first, twin, later = (entry(log, "a", "b", key=b"k") for _ in range(3))
    receipts = store.decisions.add([first, entry(log, "c"), twin, entry(other, "a", key=b"k")])
    receipts += store.decisions.add([later])
    assert [r and r.first_id for r in receipts] == [
        None,
        None,
        first.first_id,
        None,
        first.first_id,
    ]
    assert (sorted(cases(store, log)), cases(store, other)) == (["a", "b", "c"], ["a"])


def test_a_period_holds_its_start_but_not_its_end_and_any_text_is_a_case(store):
    log, odd = bare_log(store, "m"), "\0'%é"
    store.decisions.add([entry(log, case, at=at) for case, at in (("a", 1), (odd, 2), (None, 3))])
    assert cases(store, log) == [None, odd, "a"]
    assert cases(store, log, Period(2, 3)) == cases(store, log, case_id=odd) == [odd]
    assert cases(store, log, case_id="%") == []


def test_a_long_log_is_read_whole_and_in_order(store):
    log, many = bare_log(store, "m"), [str(number) for number in range(4100)]
    store.decisions.add([entry(log, *many, at=1)])
    assert [decision.case_id for decision in store.decisions.each(log, Period())] == many


def test_requests_that_come_during_a_commit_share_the_next_and_its_failure(store):
    class Held:
        def add(self, entries):
            sizes.append(len(entries))
            has_begun.set()
            may_end.wait()
            if len(sizes) == 2:
                raise StoreUnavailable("It is down.")
            return store.decisions.add(entries)

    log, sizes = bare_log(store, "m"), []
    has_begun, may_end, writer = threading.Event(), threading.Event(), DecisionWriter(Held())
    first, twin = (entry(log, "first", key=b"k") for _ in range(2))

    async def ask():
        asked = [writer.add_soon(first), writer.add_soon(twin)]
        await asyncio.to_thread(has_begun.wait)
        for _ in range(5):
            asked.append(writer.add_soon(entry(log, "lost")))
            await asyncio.sleep(0)
        assert not any(one.done() for one in asked)
        may_end.set()
        return await asyncio.gather(*asked, return_exceptions=True)

    # In a thread, since the browser's tests may leave a loop running in this one.
    with ThreadPoolExecutor() as pool:
        stored, receipt, *lost = pool.submit(asyncio.run, ask()).result()
    assert (stored, receipt.first_id) == (None, first.first_id)
    assert all(isinstance(error, StoreUnavailable) for error in lost)
    assert writer.add(entry(log, "last")) is None
    assert (sizes, cases(store, log)) == ([2, 5, 1], ["last", "first"])
