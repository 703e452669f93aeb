"""A language that is broken on a worker is withdrawn there, and costs no job its verdict."""

import contextlib
import select
import socket
import socketserver
import threading

import pytest

from harness.api import OPERATOR_KEY, tenant
from harness.breakable import PrivateImages
from harness.cluster import BASH, add_worker, bash, logged, small, start_printing, workers
from harness.control import docker_host
from harness.engine import BACKEND, RUNC, shipped_languages
from harness.images import bare_image, shell_language
from harness.needs import require_stack
from harness.processes import kill, marked_processes
from harness.wait import wait_for

pytestmark = pytest.mark.slow

PYTHON = shipped_languages("python")["python"] | {"aliases": [], "timeout_ms": 60000}
# Its interpreter is cat, so a program prints its own text.
CAT = {"run_command": "cat main.sh", "proof_code": "ok"}
# As the first release wrote an entry: with no proof_code, and a health check that shows nothing.
RELEASED_CAT = {"run_command": "cat main.sh"}
COMPILED = {"compile_command": "cat main.sh >built", "run_command": "sh built",
            "proof_code": "echo ok"}


@pytest.fixture(scope="module")
def tiny():
    """An image that is quick to copy."""
    require_stack()
    with bare_image("/bin/cat", "/bin/chmod", "/bin/rm", "/bin/sleep") as name:
        yield name


@pytest.fixture
def images():
    """Name it before start_engine, so that it outlasts the engines."""
    with PrivateImages() as made:
        yield made


@pytest.fixture
def native_images():
    with PrivateImages("native") as made:
        yield made


def withdrawn(engine, worker="stricken"):
    return workers(engine).get(worker, {}).get("withdrawn_languages", {})


def available(engine):
    return {entry["id"] for entry in engine.get_json("/languages") if entry["available"]}


def assert_right_result(engine, job_id, worker):
    record = engine.wait_status(job_id, "completed", "failed")
    assert (record["result"]["verdict"], record["result"]["stdout"]) == ("ok", "42\n"), record
    assert (record["attempts"], record["worker_id"]) == (1, worker)


@pytest.mark.backend
def test_jobs_get_their_results_elsewhere_and_wait_until_it_is_mended(tiny, images, start_engine):
    # Each language's entry, damage, program, and what the reason must say.
    cases = {
        "shell": ({}, "shell", "echo 42", "cannot be started"),
        "emptied": (CAT, "emptied", "42\n", "cannot be started"),
        "deleted": (CAT, "deleted", "42\n", "image"),
        "library": (CAT, "library", "42\n", "libc.so.6"),
        "interpreter": (RELEASED_CAT, "rm /bin/cat", "42\n", "its program cannot be started"),
        "compiler": (COMPILED, "rm /bin/cat", "echo 42", "its compiler cannot be started"),
    }
    copies = {name: images.copy(tiny) for name in cases}
    sound_image = images.copy(tiny).name
    languages = {name: shell_language(copies[name].name, **case[0], health_check_command="")
                 for name, case in cases.items()} | {"spared": shell_language(sound_image)}
    settings = images.settings | {"MAX_WORKERS": 4, "MAX_ATTEMPTS": 1, "LEASE_MS": 10000}
    engine = start_engine(**small(languages=languages, WORKER_ID="stricken", **settings))

    def submit_each():
        return [engine.submit(language=name, code=case[2]) for name, case in cases.items()]

    for name, case in cases.items():
        copies[name].damage(case[1])
    if BACKEND == "docker":
        wait_for(lambda: len(logged(engine, "now runs on image")) == len(cases) - 1
                 and "deleted" in withdrawn(engine), engine.log)
    first = submit_each()
    wait_for(lambda: withdrawn(engine).keys() == cases.keys(), engine.log, timeout=120)
    for name, reason in withdrawn(engine).items():
        assert cases[name][3] in reason
        assert logged(engine, f"{name} is withdrawn: ")
    assert available(engine) == {"spared"} and engine.answers("/ready")
    assert_right_result(engine, engine.submit(language="spared", code="echo 42"), "stricken")

    sound = add_worker(start_engine, engine, "sound", **settings, languages={
        name: entry | {"image": sound_image} for name, entry in languages.items()})
    for job_id in first:
        assert_right_result(engine, job_id, "sound")
    sound.stop()

    second = submit_each()
    for copy in copies.values():
        copy.mend()
    for job_id in second:
        assert_right_result(engine, job_id, "stricken")
    assert not withdrawn(engine) and available(engine) == languages.keys()
    assert engine.metrics()["cee_dead_letters_total"] == 0


@pytest.mark.parametrize("entry, damage, job", [
    pytest.param(PYTHON, "rm -r /usr/lib/python3.*/encodings", {"code": "print(42)"}, id="stdlib"),
    pytest.param(None, ": >/bin/cat", {"code": "42\n"}, id="emptied-interpreter"),
    pytest.param(shipped_languages("c")["c"], "rm /usr/libexec/gcc/*/*/cc1",
                 {"code": '#include <stdio.h>\nint main() { puts("42"); }'}, id="cc1",
                 marks=pytest.mark.full)])
def test_damage_that_looks_like_a_program_s_own_doing(tiny, native_images, start_engine, entry,
                                                      damage, job):
    entry = entry or shell_language(tiny, **CAT)
    image = native_images.copy(entry["image"])
    engine = start_engine(**small(languages={"one": entry | {"image": image.name}},
                                  WORKER_ID="stricken", WARM_POOL_ENABLED=True,
                                  **native_images.settings))
    # The language is proven before the damage, so only noticing the change can help.
    assert engine.run(language="one", code="-", compile_command="true",
                      run_command="exit 127")["exit_code"] == 127
    image.damage(damage)
    job_id = engine.submit(language="one", **job)
    assert "its proof_code fails" in wait_for(lambda: withdrawn(engine), engine.log)["one"]
    image.mend()
    assert_right_result(engine, job_id, "stricken")


def test_a_job_that_met_damage_runs_again_though_it_was_mended_before_the_proof(
        tiny, native_images, start_engine):
    image = native_images.copy(tiny)
    engine = start_engine(**small(languages={"bash": shell_language(image.name)},
                                  WORKER_ID="stricken", **native_images.settings))
    image.damage("rm /bin/cat")
    mark = f"100.{engine.port}"
    job_id = start_printing(engine, f"echo 42 | cat || {{ echo; sleep {mark}; exit 127; }}")
    sleeper = wait_for(lambda: marked_processes(mark), "the job to sleep")
    image.mend()
    kill(sleeper)
    assert_right_result(engine, job_id, "stricken")
    assert logged(engine, "changed while it ran") and not logged(engine, "withdrawn")


def test_a_worker_that_starts_broken_says_why_without_any_job(tiny, native_images, start_engine):
    image, gone = native_images.copy(tiny), native_images.copy(tiny)
    image.damage("shell")
    gone.damage("deleted")
    engine = start_engine(wait=False, **small(
        languages={"gone": shell_language(gone.name), "cat": shell_language(image.name, **CAT)},
        WORKER_ID="stricken", PROOF_INTERVAL_MS=0, **native_images.settings))
    engine.wait_until_answers("/languages")
    wait_for(lambda: len(withdrawn(engine)) == 2, engine.log)
    assert "its shell cannot be started" in withdrawn(engine)["cat"]

    ready = engine.get("/ready")
    assert ready.status_code == 503 and "gone: its image cannot be read" in ready.text
    assert str(gone.root) in workers(engine)["stricken"]["reason"] and "/" not in ready.text
    doctor = engine.cee("doctor", check=False)
    assert doctor.returncode == 1
    assert "stricken has withdrawn cat: its shell cannot be started" in doctor.stdout

    image.mend()
    engine.wait_until_answers("/ready")
    assert available(engine) == {"cat"}


def test_entries_of_the_first_release_are_proven_without_a_job(start_engine):
    plain = {name: BASH[name] for name in ("image", "filename", "run_command", "timeout_ms")}
    languages = {
        "unchecked": plain,
        "ill": plain | {"health_check_command": "no-such-command"},
        "strict": plain | {"compile_command": "test -s solution.sh"},
        "project": plain | {"compile_command": "./build", "run_command": "./out"},
    }
    engine = start_engine(**small(languages=languages, PROOF_INTERVAL_MS=0, LOG_LEVEL="debug"))
    wait_for(lambda: len(logged(engine, "has passed")) == len(languages), engine.log)
    assert available(engine) == languages.keys() and not logged(engine, "withdrawn")
    # The count comes with a heartbeat, so one real job shows that it has come.
    engine.run(language="unchecked", code=":")
    assert wait_for(lambda: engine.metrics()["cee_warm_pool_misses_total"], "the count") == 1


@pytest.mark.backend
def test_jobs_that_cannot_start_by_their_own_fault_take_nothing_away(start_engine):
    """A proof needs more memory than these jobs do, and all of the worker's."""
    languages = {"bash": BASH | {"memory_mb": 256, "compile_memory_mb": 64}}
    engine = start_engine(languages=languages, API_KEYS=OPERATOR_KEY, MAX_WORKERS=2,
                          WORKER_MEMORY_MB=256, WARM_POOL_ENABLED=False, LOG_LEVEL="debug")
    hostile, honest = tenant(engine, "hostile"), tenant(engine, "honest")
    jobs = [(bash(hostile, memory_mb=32, **fields), ending) for fields, ending in [
        ({"code": "exit 127"}, ("runtime_error", 127)),
        ({"run_command": "/app/solution.sh/x"}, ("runtime_error", 127)),
        ({"env": {"PATH": "/none"}}, ("runtime_error", 127)),
        ({"code": "exit 126", "tests": [{}, {}]}, ("runtime_error", 126)),
        ({"compile_command": "no-such-compiler"}, ("compile_error", 127))]]
    assert honest.result(bash(honest, "echo 42", memory_mb=32))["stdout"] == "42\n"
    for job_id, ending in jobs:
        result = hostile.result(job_id)
        assert (result["verdict"], result["exit_code"]) == ending
    assert logged(engine, "the proof of bash has passed") and not logged(engine, "withdrawn")

    # Nothing ran twice, and the proofs' sandboxes are not the pool's business.
    wait_for(lambda: engine.metrics()["cee_warm_pool_misses_total"] >= len(jobs) + 1, "the count")
    metrics = engine.metrics()
    assert metrics["cee_job_retries_total"] + metrics["cee_job_releases_total"] == 0
    assert metrics["cee_warm_pool_misses_total"] == len(jobs) + 1


def test_a_proof_that_passes_a_limit_neither_withdraws_nor_vouches(start_engine):
    greedy = BASH | {"proof_code": "exec tail /dev/zero", "memory_mb": 32}
    engine = start_engine(**small(languages={"bash": greedy}, MAX_ATTEMPTS=1))
    assert engine.result(bash(engine, "exit 1"))["verdict"] == "runtime_error"
    record = engine.wait_status(bash(engine, "exit 127"), "completed", "failed")
    assert "the proof of bash did not finish" in record["error"]
    assert available(engine) == {"bash"} and not logged(engine, "withdrawn")


class DockerProxy(socketserver.ThreadingUnixStreamServer):
    """Passes calls on to Docker. While `failing`, it answers those for an image with a 500."""

    daemon_threads = True
    failing = False
    failures = 0

    def finish_request(self, request, _):
        if self.failing and b"/images/" in request.recv(200, socket.MSG_PEEK):
            request.recv(65536)
            request.sendall(b"HTTP/1.1 500 Failed\r\nContent-Length: 4\r\n\r\nbusy")
            self.failures += 1
            return
        with socket.socket(socket.AF_UNIX) as daemon, contextlib.suppress(OSError):
            daemon.connect(docker_host().removeprefix("unix://"))
            other = {request: daemon, daemon: request}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)


@pytest.fixture
def proxy(tmp_path_factory):
    with DockerProxy(str(tmp_path_factory.mktemp("proxy") / "sock"), None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_failed_survey_of_the_images_keeps_their_jobs(proxy, start_engine):
    proxy.failing = True
    engine = start_engine(wait=False, **small(
        DOCKER_HOST=f"unix://{proxy.server_address}", WORKER_ID="stricken", **RUNC))
    engine.wait_until_answers("/languages")
    assert "cannot be read: Docker: busy" in wait_for(lambda: withdrawn(engine), engine.log)["bash"]
    # The sweep ends only the jobs of a language that is not in this set.
    assert engine.redis("SISMEMBER", "cee:languages", "bash")
    job_id = bash(engine, "echo 42")
    proxy.failing = False
    assert_right_result(engine, job_id, "stricken")

    proxy.failures, proxy.failing = 0, True
    wait_for(lambda: proxy.failures, "a survey")
    job_id = bash(engine, "echo 42")
    wait_for(lambda: "its sandbox does not work" in withdrawn(engine).get("bash", ""), engine.log)
    assert engine.redis("SISMEMBER", "cee:languages", "bash")
    proxy.failing = False
    assert_right_result(engine, job_id, "stricken")


def test_ready_does_not_name_docker_s_socket(start_engine, tmp_path):
    engine = start_engine(wait=False, **small(
        DOCKER_HOST=f"unix://{tmp_path}/absent", WORKER_ID="stricken", **RUNC))
    engine.wait_until_answers("/languages")
    wait_for(lambda: str(tmp_path) in workers(engine).get("stricken", {}).get("reason", ""),
             engine.log)
    text = engine.get("/ready").text
    assert "Docker does not answer" in text and "/" not in text
