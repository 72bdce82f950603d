"""A real MySQL or MariaDB server that lasts as long as a `with` block."""

import getpass
import os
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.engines import require
from support.installed import installed

PROGRAMS = {"mysql": "mysqld", "mariadb": "mariadbd"}


@contextmanager
def mysql(name):
    """Yields a PyMySQL connection to an empty database on loopback. `name` is mysql or mariadb."""
    pymysql = installed("pymysql")
    server = require(_server(PROGRAMS[name]), name)
    password = secrets.token_hex(8)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix=f"tablebayes-{name}-") as folder:
        settings = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        if name == "mysql":
            subprocess.run([server, *settings, "--initialize-insecure"], check=True, capture_output=True)
            settings += ["--mysqlx=OFF", "--skip-log-bin"]
        else:
            subprocess.run(["mariadb-install-db", *settings, "--skip-test-db"], check=True, capture_output=True)
        Path(folder, "start.sql").write_text(
            "CREATE DATABASE scores CHARACTER SET utf8mb4;\n"
            f"CREATE USER tester@'127.0.0.1' IDENTIFIED BY '{password}';\n"
            "GRANT ALL ON scores.* TO tester@'127.0.0.1';\n"
        )
        settings += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket", "--skip-name-resolve"]
        settings += [f"--init-file={folder}/start.sql", f"--log-error={folder}/log.err"]
        with subprocess.Popen([server, *settings], stderr=subprocess.DEVNULL) as process:
            try:
                login = {"host": "127.0.0.1", "port": port, "user": "tester", "password": password}
                deadline = time.monotonic() + 120
                while not (connection := _connection(pymysql, login)):
                    assert process.poll() is None, Path(folder, "log.err").read_text()
                    assert time.monotonic() < deadline, f"{name} did not start"
                    time.sleep(0.1)
                with connection:
                    yield connection
            finally:
                process.kill()


def _server(program):
    """MariaDB installs a link named mysqld, which does not count."""
    paths = (Path(folder, program) for folder in [*os.get_exec_path(), "/usr/sbin"])
    return next((path for path in paths if path.exists() and path.resolve().name == program), None)


def _connection(pymysql, login):
    try:
        return pymysql.connect(**login, database="scores", autocommit=True)
    except pymysql.OperationalError:
        return None
