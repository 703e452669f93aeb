"""Running `cee run` against an engine."""

import subprocess

from harness.engine import CEE, SANITIZER_REPORT, environment


def start(engine, *args, **env):
    env = {"CEE_URL": engine.url, "CEE_API_KEY": engine.key} | env
    return subprocess.Popen([CEE, "run", *args], env=environment(**env), stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)


def finish(process, stdin=b""):
    stdout, stderr = process.communicate(stdin, timeout=180)
    assert not SANITIZER_REPORT.search(stderr.decode(errors="replace")), stderr
    return process.returncode, stdout, stderr


def run(engine, *args, stdin=b"", **env):
    return finish(start(engine, *args, **env), stdin)
