"""The stream pool: /result, live events and ?wait=true."""

import contextlib
import itertools
import json
import os
import select
import signal
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import (ENDLESS, HELLO, one_slot, read_head, refusal, send_get, slot_taken,
                         wait_parked)
from harness.client import parse_events
from harness.engine import Engine
from harness.needs import require_stack
from harness.processes import frozen
from harness.transfers import allow_many_descriptors, transfer_files
from harness.wait import wait_for

# A NUL takes six bytes in JSON, so this result is more than all the buffers on its way hold.
WORDY = {"language": "bash", "code": "head -c 1000000 /dev/zero; head -c 1000000 /dev/zero >&2"}


@pytest.fixture(scope="module")
def api():
    require_stack()
    with Engine(**one_slot(), API_PROCESSES=2) as running:
        yield running


@pytest.fixture
def start_front(api, start_engine):
    """Another API host of the same cluster."""
    return lambda **settings: start_engine(APP_MODE="api", REDIS_URL=api.redis_url, **settings)


@pytest.mark.backend
def test_a_reader_gets_the_result_whenever_it_connects(api):
    files = {"solution.c": '#include <stdio.h>\n#include <unistd.h>\n#include "twice.h"\n'
                           'int main(void) { int n; if (scanf("%d", &n) != 1) return 1;\n'
                           'sleep(1); printf("%d\\n", twice(n)); }',
             "twice.h": "int twice(int);", "twice.c": "int twice(int n) { return 2 * n; }"}
    with slot_taken(api):
        job_id = api.submit(language="c", files=files, stdin="21")
        before = api.events(job_id)
        assert next(before).data == {"status": "subscribed", "id": job_id}
    api.wait_status(job_id, "running", "completed")
    during = list(api.events(job_id))
    [event] = before
    assert event.name is None and event.data["stdout"] == "42\n"
    assert during[-1] == event

    after = api.get(f"/result/{job_id}")
    assert after.headers["Content-Type"] == "text/event-stream"
    assert after.text.startswith("data: {") and list(parse_events([after.content])) == [event]


def test_parked_readers_hold_no_request_process(api):
    with contextlib.ExitStack() as stack:
        with slot_taken(api):
            job_ids = [api.submit(language="bash", code=f"echo {i}") for i in range(4)]
            readers = [read_head(stack.enter_context(send_get(api, f"/result/{job_ids[i % 4]}")))
                       for i in range(200)]
            wait_parked(api, 200)
            assert api.get("/health").text == "OK"
            api.submit(**HELLO)
        for i, reader in enumerate(readers):
            assert reader.getheader("Transfer-Encoding") == "chunked"
            assert list(parse_events([reader.read()]))[-1].data["stdout"] == f"{i % 4}\n"


def test_a_reader_that_leaves_is_forgotten(api):
    with slot_taken(api) as job_id:
        with send_get(api, f"/result/{job_id}"):
            wait_parked(api, 1)
        wait_parked(api, 0)


@pytest.mark.backend
@pytest.mark.parametrize("language, code", [
    ("python", "import time\nfor i in range(900):\n    print(i)\n    time.sleep(0.3)"),
    ("c", '#include <stdio.h>\n#include <unistd.h>\n'
          'int main(void) { for (int i = 0; ; i++) { printf("%d\\n", i); usleep(300000); } }'),
], ids=["python", "c"])
def test_curl_sees_lines_while_the_program_runs(engine, language, code):
    job_id = engine.submit(language=language, code=code, live=True, timeout_ms=60000)
    command = ["curl", "-sN", "--noproxy", "*", f"{engine.url}/result/{job_id}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as curl:
        events = parse_events(iter(curl.stdout.read1, b""))
        seen = ""
        while seen.count("\n") < 3:
            event = next(events)
            seen += event.data["text"] if event.name == "stdout" else ""
        assert seen.startswith("0\n1\n2\n")
        engine.delete(f"/jobs/{job_id}")
        # Had the lines come only at the end, the job would have timed out by then.
        assert list(events)[-1].data["verdict"] == "cancelled"


def test_live_events_replay_and_resume_on_any_host(api, start_front):
    front = start_front()
    tests = [{"stdin": "a\n", "expected_stdout": "a"}, {"stdin": "b\n", "expected_stdout": "c"}]
    with slot_taken(api):
        job_id = api.submit(language="bash", code="cat; echo warned >&2", tests=tests, live=True)
        stream = front.events(job_id)
        next(stream)
    *named, result = stream
    assert [event.id for event in named] == [str(i + 1) for i in range(len(named))]
    assert named[0].name == "status" and result.data["passed"] == 1
    assert {"text": "b\n", "test": 1} in [event.data for event in named if event.name == "stdout"]
    assert [event.data["verdict"] for event in named if event.name == "test"] == [
        "ok", "wrong_answer"]

    for seen in range(len(named) + 2):
        resumed = api.events(job_id, headers={"Last-Event-ID": str(seen)})
        assert list(resumed) == [*named[seen:], result]
    response = api.get(f"/result/{job_id}", headers={"Last-Event-ID": "latest"})
    assert "Last-Event-ID" in refusal(response, 400, "bad_request")


def test_a_reader_that_never_reads_delays_no_other(api):
    with slot_taken(api):
        job_id = api.submit(live=True, **WORDY)
        stalled = send_get(api, f"/result/{job_id}")
        wait_parked(api, 1)
    with stalled:
        prompt = list(parse_events([api.get(f"/result/{job_id}").content]))
        assert prompt[-1].data["stdout"] == "\0" * 1000000
        assert api.run(**HELLO)["stdout"] == "hello\n"
        wait_parked(api, 1)
        late = list(parse_events([read_head(stalled).read()]))
    assert [event for event in late if event.name] == [event for event in prompt if event.name]
    assert late[-1] == prompt[-1]


@pytest.mark.full
def test_results_that_nobody_reads_make_way(api):
    with contextlib.ExitStack() as stack:
        with slot_taken(api):
            job_ids = [api.submit(**WORDY) for _ in range(15)]
            stalled = [stack.enter_context(send_get(api, f"/result/{each}")) for each in job_ids]
            wait_parked(api, 15)
        api.wait_status(job_ids[-1], "completed", timeout=300)
        # Half of TRANSFER_MEMORY_MB holds 12 of these results.
        assert sum(size > 1000000 for size in transfer_files(api)) <= 12
        *_, result = parse_events([read_head(stalled[-1]).read()])
        assert result.data["stderr"] == "\0" * 1000000
        [greeting] = parse_events([read_head(stalled[0]).read()])
        assert greeting.data["status"] == "subscribed"


def follow_as_nginx(api, job_id, tenant, after):
    """Straight to the stream pool, since a reader through nginx takes megabytes to stall."""
    def record(kind, content=b""):
        return struct.pack(">BBHHH", 1, kind, 1, len(content), 0) + content
    query = f"id={job_id}&tenant={tenant}&after={after}".encode()
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(api.state_dir / "stream.sock"))
    connection.sendall(record(1, b"\0\1" + bytes(6)) +
                       record(4, bytes([12, len(query)]) + b"QUERY_STRING" + query) +
                       record(4) + record(5))
    return connection


@pytest.mark.full
def test_events_that_nobody_reads_cost_the_tenant_who_has_most(api):
    allow_many_descriptors()
    job_id = api.submit(live=True, **WORDY)
    api.result(job_id)
    with contextlib.ExitStack() as stack:
        oldest = stack.enter_context(follow_as_nginx(api, job_id, "b", 0))
        wait_parked(api, 1)
        many = [stack.enter_context(follow_as_nginx(api, job_id, "a", i % 3)) for i in range(2000)]
        closed = select.poll()
        for connection in oldest, *many:
            closed.register(connection, select.POLLRDHUP)
        wait_for(lambda: len(closed.poll(0)) > 100, "readers to be dropped")
        assert oldest.fileno() not in dict(closed.poll(0))


def test_waiters_hold_no_request_process(api):
    def wait(i):
        return api.post("/submit?wait=true", json={"language": "bash", "code": f"echo {i}"})
    with ThreadPoolExecutor(6) as pool:
        with slot_taken(api):
            answers = pool.map(wait, range(6))
            wait_parked(api, 6)
            assert api.get("/health").text == "OK"
        for i, answer in enumerate(answers):
            assert (answer.status_code, answer.json()["stdout"]) == (200, f"{i}\n")
            assert answer.headers["Content-Type"] == "application/json"
            assert answer.json() == api.record(answer.json()["id"])["result"]


def assert_accepted(api, response):
    job_id = response.json()["id"]
    assert (response.status_code, response.json()) == (202, {"id": job_id, "status": "queued"})
    assert response.headers["Location"] == f"/jobs/{job_id}"
    assert api.delete(f"/jobs/{job_id}").status_code == 200


def test_a_wait_that_runs_out_gives_the_usual_202(api, start_front):
    front = start_front(WAIT_TIMEOUT_MS=200, RATE_LIMIT_RPM=1000)
    response = front.post("/submit?wait=1", json=ENDLESS)
    assert_accepted(api, response)
    assert response.headers["RateLimit-Limit"] == "1000"
    assert "wait" in refusal(front.post("/submit?wait=maybe", json=HELLO), 400, "bad_request")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_waiter_learns_its_id_when_the_stream_process_ends(api, ending):
    with ThreadPoolExecutor(1) as pool, slot_taken(api):
        answer = pool.submit(api.post, "/submit?wait=true", json=HELLO)
        wait_parked(api, 1)
        api.processes("cee-stream")[0].send_signal(ending)
        assert_accepted(api, answer.result())
    assert api.post("/submit?wait=true", json=HELLO).json()["stdout"] == "hello\n"


def test_a_reload_refuses_no_request(api):
    old = api.processes("cee-request")
    assert old

    def ask_until_replaced(_):
        statuses = set()
        for asked in itertools.count():
            statuses.add(api.get("/languages").status_code)
            if asked > 20 and not any(process.is_running() for process in old):
                return statuses
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(ask_until_replaced, range(4))
        os.kill(api.pid("api"), signal.SIGHUP)
        assert list(statuses) == [{200}] * 4


def test_a_result_that_lands_while_the_subscription_is_cut_is_not_missed(api):
    [process] = api.processes("cee-stream")
    with slot_taken(api):
        job_id = api.submit(**HELLO)
        stream = api.events(job_id)
        next(stream)
        with frozen([process]):
            assert api.redis("CLIENT", "KILL", "TYPE", "pubsub") >= 1
            api.delete(f"/jobs/{job_id}")
        assert next(stream).data["verdict"] == "cancelled"


def test_a_parked_stream_outlives_redis(start_engine):
    front = start_engine(APP_MODE="api")
    job_id = front.submit(**HELLO)
    stream = front.events(job_id)
    next(stream)
    os.kill(front.pid("redis"), signal.SIGKILL)
    wait_for(lambda: front.delete(f"/jobs/{job_id}").status_code != 503, "Redis to be back")
    assert [event.data["verdict"] for event in stream] == ["cancelled"]


@pytest.mark.full
def test_a_quiet_stream_gets_comments(api):
    with slot_taken(api) as job_id, send_get(api, f"/result/{job_id}") as connection:
        response = read_head(connection)
        assert json.loads(response.readline()[len("data:"):])["status"] == "subscribed"
        assert response.readline() == b"\n"
        assert response.readline().startswith(b":")
