"""A real Postgres server from the distribution's package, on a unix socket of its own."""
import contextlib
import glob
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.engine import free_port
from harness.wait import wait_for


def program(name):
    """Debian keeps the server's programs off PATH, in a folder for each version."""
    folders = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]]))
    assert found, f"{name} is missing: install the package postgresql"
    return found


class Postgres:
    """Use it in a `with`, or call start() and at last close()."""

    def __init__(self) -> None:
        # Not under pytest's folder, which the server's and the engine's accounts cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="cee-pg-"))
        self.folder.chmod(0o755)
        self.process = None
        self.url = self.url_of("postgres")
        self._account = {}
        self._options = ["-h", ""]
        if os.geteuid() == 0:
            owner = pwd.getpwnam("postgres")
            os.chown(self.folder, owner.pw_uid, owner.pw_gid)
            self._account = {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}
        subprocess.run(
            [program("initdb"), "--no-sync", "--auth=trust", "--username=cee", "--encoding=UTF8",
             "--locale=C", "data"],
            cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self._account)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def url_of(self, database):
        return f"postgres://cee@/{database}?host={self.folder}"

    def start(self):
        """Does nothing if it runs. Without fsync, commits outlive the server but not the host."""
        wait_for(self._is_ready, "Postgres to start")
        return self

    def listen_with_tls(self, certificate):
        """Starts again, also on loopback. Gives the URL of that."""
        self.stop()
        port = free_port()
        if self._account:
            os.chown(certificate.key, self._account["user"], -1)
        self._options = ["-h", "127.0.0.1", "-p", str(port), "-l",
                         f"--ssl_key_file={certificate.key}", f"--ssl_cert_file={certificate.path}"]
        self.url += f"&port={port}"
        self.start()
        return f"postgres://cee@127.0.0.1:{port}/postgres"

    def _is_ready(self):
        # After a kill, a new server gives up for as long as the old one's children linger.
        if self.process is None or self.process.poll() is not None:
            with open(self.folder / "log", "ab") as log:
                self.process = subprocess.Popen(
                    [program("postgres"), "-D", "data", "-k", self.folder, "-F", *self._options],
                    cwd=self.folder, stdout=log, stderr=log, **self._account)
        return subprocess.run([program("pg_isready"), "-q", "-d", self.url]).returncode == 0

    def _signal_all(self, number):
        """Each child is in a session of its own, so no one signal reaches them all."""
        pid = self.process.pid
        os.kill(pid, signal.SIGSTOP)
        for each in [*Path(f"/proc/{pid}/task/{pid}/children").read_text().split(), pid]:
            os.kill(int(each), number)

    def freeze(self):
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        self._signal_all(signal.SIGCONT)

    def kill(self):
        self._signal_all(signal.SIGKILL)
        self.process.wait()

    def stop(self):
        if self.process is not None and self.process.poll() is None:
            self.thaw()
            self.process.send_signal(signal.SIGINT)
            self.process.wait(timeout=60)

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    @contextlib.contextmanager
    def holding(self, sql, url):
        """Keeps a session open after a statement that returns one row."""
        with subprocess.Popen([program("psql"), "-XqAt", "-d", url], text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
            print(f"{sql};", file=session.stdin, flush=True)
            session.stdout.readline()
            yield

    def query(self, sql, url=None):
        """The rows, as tuples of text. NULL is the empty string."""
        done = subprocess.run(
            [program("psql"), "-XqAt0", "-F\x1f", "-v", "ON_ERROR_STOP=1",
             "-d", url or self.url, "-c", sql],
            capture_output=True, text=True, env={**os.environ, "PGCLIENTENCODING": "UTF8"})
        assert done.returncode == 0, done.stderr
        return [tuple(row.split("\x1f")) for row in done.stdout.split("\0")[:-1]]
