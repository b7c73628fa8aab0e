"""A MariaDB server of our own, in its default mode."""

import getpass
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

import pymysql

from tests.support.needs import need
from tests.support.processes import free_port, wait_for


@contextmanager
def mariadb():
    """Gives a connection to an empty database."""
    found = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    program, port = need(found, "MariaDB is not installed"), free_port()

    def connect():
        try:
            return pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True)
        except pymysql.OperationalError:
            return None

    with tempfile.TemporaryDirectory(prefix="mctree-mariadb-") as folder:
        options = {
            "user": getpass.getuser(),
            "datadir": folder,
            "socket": f"{folder}/socket",
            "bind-address": "127.0.0.1",
            "port": port,
            "character-set-server": "utf8mb4",
        }
        command = [program, "--no-defaults", "--skip-grant-tables", "--innodb-log-file-size=8M"]
        command += [f"--{name}={value}" for name, value in options.items()]
        server = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        try:
            with wait_for(connect, "MariaDB") as connection:
                connection.query("CREATE DATABASE mctree")
                connection.select_db("mctree")
                yield connection
        finally:
            server.kill()
            server.wait()
