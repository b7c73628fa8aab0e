import pytest

from tests.support.apps import LocalApi
from tests.support.jobs import RISK_JOB, patients, serve_quick_tree, train, two_classes, upload
from tests.support.keys import ENVIRONMENT_KEYS
from tests.support.processes import Service


@pytest.fixture(scope="session")
def postgres_service(tmp_path_factory, postgres, redis_server):
    env = {"MCTREE_DATABASE_URL": postgres.new_database(), "MCTREE_BROKER_URL": redis_server.url}
    with Service(tmp_path_factory.mktemp("postgres-service"), env) as running:
        yield running


@pytest.fixture(scope="session")
def locked(tmp_path_factory):
    """A service with keys in its environment, and the model `triage`."""
    full, other, predict = ENVIRONMENT_KEYS
    env = {
        "MCTREE_API_KEYS": f"{full}, {other}",
        "MCTREE_PREDICT_KEYS": predict,
        "MCTREE_LOG_LEVEL": "debug",
    }
    with Service(tmp_path_factory.mktemp("locked"), env) as running:
        serve_quick_tree(running, "triage")
        yield running


@pytest.fixture(
    scope="session",
    params=[
        pytest.param("service", id="sqlite"),
        pytest.param("postgres_service", id="postgres", marks=pytest.mark.slow),
    ],
)
def api(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def dataset_id(api):
    return upload(api, patients())


@pytest.fixture(scope="session")
def job(api, dataset_id):
    features = {"dose": {"cost": 5}, "pulse": {"cost": 1}}
    return train(api, dataset_id, iterations=300, teacher="off", features=features)


@pytest.fixture(scope="session")
def uct_job(api, dataset_id):
    return train(
        api, dataset_id, method="uct", iterations=1500, uct={"move_pruning": {"every": 400}}
    )


@pytest.fixture(scope="session")
def risk_job(api):
    return train(api, upload(api, two_classes()), **RISK_JOB)


@pytest.fixture
def start_api(tmp_path, database_url):
    """Starts a `LocalApi` on the database of `store`. No worker takes its jobs."""
    started = []

    def start(**settings):
        started.append(LocalApi(tmp_path, database_url, **settings))
        return started[-1]

    yield start
    for api in started:
        api.parts.close()
