"""The fault benchmark's logged model, asked while its APIs and PostgreSQL are killed."""

import csv
import io
import itertools
import random
import signal
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import NamedTuple

import httpx

from tests.support.calls import every_item
from tests.support.jobs import Json, as_csv, patients, serve_quick_tree
from tests.support.logs import as_cases, start_log
from tests.support.processes import Endpoint, plain_client, wait_for
from tests.support.servers import production_site

_N_CLIENTS = 16
_PATH = "/models/logged"
# Each way of asking, and its number of records. Up to 32 are answered in the event loop.
_WAYS = [*[("json", 1)] * 6, ("json", 5), ("json", 40), ("csv", 5), ("v2", 1), ("v2", 40)]


class Answer(NamedTuple):
    decision_id: str
    version: int
    label: str
    explanation: str


class Clients:
    """Every record is a new case. Half of the clients retry with an Idempotency-Key."""

    def __init__(self, apis: list[Endpoint]) -> None:
        self._apis, self._records = apis, patients()
        self.is_over = threading.Event()
        self.received: dict[str, Answer] = {}  # by case
        self.failures: list[str] = []

    def keep_asking(self, number: int) -> None:
        rng, retries = random.Random(number), number % 2
        with plain_client() as client:
            for request in itertools.count():
                if self.is_over.is_set():
                    return
                (way, n_records), key = rng.choice(_WAYS), f"{number}-{request}-"
                records = as_cases(rng.sample(self._records, n_records), "outcome", prefix=key)
                client.headers.update({"Idempotency-Key": key} if retries else {})
                while (answers := self._try(client, rng.choice(self._apis), way, records)) is None:
                    time.sleep(0.1)
                    if not retries:
                        break
                self.received |= zip((r["case"] for r in records), answers or (), strict=False)

    def _try(
        self, client: httpx.Client, api: Endpoint, way: str, records: list[Json]
    ) -> list[Answer] | None:
        try:
            return _ask(client, api.url, way, records)
        except httpx.TransportError:
            self.failures.append("no reply")
        except httpx.HTTPStatusError as error:
            if error.response.status_code != 503:
                raise
            self.failures.append("503")
        return None


def log_survives(seconds: int, seed: int) -> bool:
    rng, faults = random.Random(seed), Counter[str]()
    with ExitStack() as stack:
        site, postgres, _ = production_site(stack, {})
        worker, started = site.worker(), [site.api() for _ in range(2)]
        apis, processes = [api for api, _ in started], [process for _, process in started]
        job = serve_quick_tree(apis[0], "logged")
        worker.stop()
        start_log(apis[0], "logged")
        trees = itertools.cycle([job["baseline_tree_id"], job["recommended_tree_id"]])

        def kill_api() -> None:
            which = rng.randrange(len(apis))
            processes[which].signal_group(signal.SIGKILL)
            apis[which], processes[which] = site.api()

        def kill_database() -> None:
            postgres.kill()
            postgres.start()

        clients, deadline = Clients(apis), time.monotonic() + seconds
        with ThreadPoolExecutor(_N_CLIENTS) as pool:
            asking = [pool.submit(clients.keep_asking, number) for number in range(_N_CLIENTS)]
            try:
                for fault in itertools.cycle([kill_api, kill_database]):
                    time.sleep(rng.uniform(0.5, 1.5))
                    with suppress(httpx.TransportError):  # so that retries meet another version
                        apis[0].client.put(_PATH, json={"tree_id": next(trees)})
                    if time.monotonic() > deadline:
                        break
                    fault()
                    faults[fault.__name__] += 1
            finally:
                clients.is_over.set()
        for client in asking:
            client.result()
        wait_for(lambda: apis[0].client.get("/jobs").is_success, "the API to reconnect")
        stored = defaultdict(list)
        for decision in every_item(apis[0], f"{_PATH}/decisions"):
            stored[decision["case_id"]].append(_answer(decision["prediction"], decision["version"]))

    received, failures = clients.received, dict(Counter(clients.failures))
    n_right = sum(stored.get(case) == [answer] for case, answer in received.items())
    n_twice = sum(len(decisions) > 1 for decisions in stored.values())
    print(
        f"{faults.total()} faults in {seconds} s: {dict(faults)}; requests that failed: {failures}"
    )
    print(f"of {len(received):,} answers received, {n_right:,} have one decision, with that answer")
    print(f"{n_twice} cases were logged twice")
    print(f"{len(stored.keys() - received.keys())} were stored, unanswered, and not asked again")
    return 0 < n_right == len(received) and not n_twice


def _ask(client: httpx.Client, url: str, way: str, records: list[Json]) -> list[Answer]:
    if way == "v2":
        inputs = [
            {
                "name": n,
                "datatype": "BYTES",
                "shape": [len(records)],
                "data": [r[n] for r in records],
            }
            for n in records[0]
        ]
        body = (
            client.post(f"{url}/v2{_PATH}/infer", json={"inputs": inputs}).raise_for_status().json()
        )
        given = {output["name"]: output["data"] for output in body["outputs"]}
        version = itertools.repeat(int(body["model_version"]))
        return list(
            map(Answer, given["decision_id"], version, given["label"], given["explanation"])
        )
    url = f"{url}/api/v1{_PATH}/predict"
    if way == "csv":
        text = client.post(url, files={"file": as_csv(records)}).raise_for_status().text
        return [
            Answer(row["decision_id"], int(row["model_version"]), row["label"], row["explanation"])
            for row in csv.DictReader(io.StringIO(text))
        ]
    body = client.post(url, json={"records": records}).raise_for_status().json()
    return [_answer(prediction, body["model"]["version"]) for prediction in body["predictions"]]


def _answer(prediction: Json, version: int) -> Answer:
    explanation = prediction["explanation"]["text"]
    return Answer(prediction["decision_id"], version, prediction["label"], explanation)
