"""Redis servers and Sentinels that a test starts, harms and stops."""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import redis

from harness.engine import free_port
from harness.wait import wait_for


class RedisServer:
    """
    `config` is lines of redis.conf. It listens on loopback, and on `socket`. With `tls`, which is
    its certificate, the port speaks only TLS, and wants a client certificate of the same issuer.
    """

    def __init__(self, *config, password=None, sentinel=False, tls=None):
        self.folder = Path(tempfile.mkdtemp(prefix="cee-redis-"))
        self.folder.chmod(0o755)
        self.port = free_port()
        self.socket = self.folder / "redis.sock"
        self.url = f"{'rediss' if tls else 'redis'}://127.0.0.1:{self.port}"
        self.tls = tls
        self.password = password
        self.command = ["redis-server", self.folder / "conf", *["--sentinel"] * sentinel]
        self.process = None
        lines = [f"port {self.port}", "bind 127.0.0.1", f"dir {self.folder}", "logfile log",
                 f"unixsocket {self.socket}", "unixsocketperm 777", *config]
        if tls:
            lines += ["port 0", f"tls-port {self.port}", "tls-replication yes",
                      f"tls-cert-file {tls.path}", f"tls-key-file {tls.key}",
                      f"tls-ca-cert-file {tls.issuer}"]
        lines += [f'requirepass "{password}"'] if password else []
        lines += [] if sentinel else ['save ""']
        (self.folder / "conf").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def client(self, db=0):
        return redis.Redis(unix_socket_path=str(self.socket), db=db, password=self.password,
                           decode_responses=True, socket_timeout=60)

    def start(self):
        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with contextlib.suppress(redis.ConnectionError):
                return self.client().ping()
        self.process = subprocess.Popen(self.command)
        wait_for(answers, "Redis to start")
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def replicated(count, tls=None):
    """Gives a primary, and its replicas once they follow it."""
    with contextlib.ExitStack() as stack:
        primary = stack.enter_context(RedisServer("repl-diskless-sync-delay 0", tls=tls))
        replicas = [stack.enter_context(RedisServer("repl-diskless-sync-delay 0",
                                                    f"replicaof 127.0.0.1 {primary.port}", tls=tls))
                    for _ in range(count)]
        client = primary.client()
        client.set("probe", 1)
        wait_for(lambda: client.wait(count, 500) == count, "the replicas")
        yield primary, replicas


@contextlib.contextmanager
def sentinels(primary, replica_count, password):
    """Gives the REDIS_URL of three Sentinels that are ready to fail over."""
    config = (f"sentinel monitor cee 127.0.0.1 {primary.port} 2",
              "sentinel down-after-milliseconds cee 1500", "sentinel failover-timeout cee 4000")

    def knows_everyone(server):
        view = server.client().sentinel_master("cee")
        return (view["num-other-sentinels"], view["num-slaves"]) == (2, replica_count)

    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(RedisServer(*config, password=password, sentinel=True,
                                                   tls=primary.tls))
                   for _ in range(3)]
        wait_for(lambda: all(map(knows_everyone, servers)), "the Sentinels to meet")
        # Nothing listens at the first, as when a Sentinel's host is down.
        hosts = ",".join(f"127.0.0.1:{port}" for port in [free_port(), *(s.port for s in servers)])
        scheme = "rediss" if primary.tls else "redis"
        yield f"{scheme}+sentinel://{hosts}/cee?sentinel_password={password}"
