"""Databases and brokers as hosting providers set them up."""

import os
import shutil
import subprocess
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa

from mctree.broker import BrokerUnavailable, declare_queue, make_celery
from mctree.errors import Invalid
from mctree.store import Database
from tests.support.jobs import patients, train, upload
from tests.support.needs import need, need_redis
from tests.support.processes import Service, free_port, wait_for
from tests.support.servers import Redis

pytestmark = pytest.mark.slow


@contextmanager
def pgbouncer(folder, postgres):
    """Yields its port. It hands each transaction to the next of its server connections."""
    program = need(shutil.which("pgbouncer", path=f"{os.defpath}:/usr/sbin"), "no pgbouncer")
    port, settings, log = free_port(), folder / "pgbouncer.ini", folder / "pgbouncer.log"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=mctree\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
    )
    user = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
    with log.open("w") as out, subprocess.Popen([program, *user, settings], stderr=out) as server:
        try:
            wait_for(lambda: "process up" in log.read_text(), "PgBouncer")
            yield port
        finally:
            server.kill()


def test_jobs_run_through_pgbouncer_in_transaction_mode(tmp_path, postgres, postgres_url):
    with pgbouncer(tmp_path, postgres) as port:
        url = postgres_url.replace(f":{postgres.port}/", f":{port}/")
        with Service(tmp_path, {"MCTREE_DATABASE_URL": url}) as service:
            dataset_id = upload(service, patients())
            for seed in range(7):  # the driver would prepare a statement at its sixth use
                assert train(service, dataset_id, method="c45", seed=seed)["attempts"] == 1
            assert "Traceback" not in service.process.log()


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://mctree@127.0.0.1:{dead},127.0.0.1:{live}/postgres?target_session_attrs=primary",
        "postgres://mctree:p%40ss@127.0.0.1:{live},127.0.0.1:{dead}/postgres",
        "postgresql://mctree@/postgres?host=127.0.0.1,127.0.0.1&port={dead},{live}",
        "postgresql+psycopg://mctree@/postgres?host=127.0.0.1:{dead}&host=127.0.0.1:{live}",
        "postgresql://mctree:a,b%25@127.0.0.1:{live}/postgres",
    ],
)
def test_a_url_may_name_several_hosts(postgres, form):
    url = form.format(dead=free_port(), live=postgres.port)
    with closing(Database(url)) as database, database.read() as connection:
        assert connection.scalar(sa.select(sa.func.inet_server_port())) == postgres.port


def test_rediss_verifies_the_certificate_unless_told_not_to(tmp_path):
    need_redis()
    need(shutil.which("openssl"), "openssl is not installed")
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    making += ["-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
    subprocess.run(making, check=True, capture_output=True)
    tls = f"--tls-port {port} --tls-key-file {key} --tls-cert-file {certificate}"

    def is_accepted(host, query=""):
        try:
            declare_queue(make_celery(f"rediss://{host}:{port}/0{query}"))
        except BrokerUnavailable:
            return False
        return True

    with Redis(*tls.split(), "--tls-auth-clients", "no"):
        assert not is_accepted("localhost")
        assert is_accepted("localhost", f"?ssl_ca_certs={certificate}")
        assert not is_accepted("127.0.0.1", f"?ssl_ca_certs={certificate}")
        assert is_accepted("127.0.0.1", "?ssl_cert_reqs=none")
        with pytest.raises(Invalid, match="ssl_cert_reqs"):
            is_accepted("localhost", "?ssl_cert_reqs=requierd")


def test_a_redis_user_needs_no_rights_to_channels(tmp_path):
    need_redis()
    with Redis("--user", "trees", "on", ">secret", "~*", "resetchannels", "+@all") as redis:
        url = redis.url.replace("//", "//trees:secret@")
        with Service(tmp_path, {"MCTREE_BROKER_URL": url}) as service:
            train(service, upload(service, patients()), method="c45")
            assert "restarting" not in service.process.log()
