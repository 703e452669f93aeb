"""Large bodies and large answers: one tenant's never hold up another's, and take bounded room."""

import base64
import io
import json
import select
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import (HELLO, OPERATOR_KEY, one_slot, read_head, refusal, slot_taken, tenant,
                         wait_parked)
from harness.client import parse_events
from harness.engine import RUNC, Engine, shipped_languages
from harness.needs import require_stack
from harness.postgres import Postgres
from harness.processes import frozen, kill
from harness.transfers import (MIB, allow_many_descriptors, large_body, nginx_disk_bytes, send_head,
                               transfer_files)
from harness.wait import wait_for

PAGE = "https://course.example"
MEMORY_MB = 32
# In base64 this is more than all the buffers on its way hold, and two are over half of MEMORY_MB.
LARGE_RESULT = {"language": "bash", "code": "head -c 7000000 /dev/zero >f", "output_files": ["f"]}


@pytest.fixture(scope="module")
def shared_engine():
    require_stack()
    with Engine(**one_slot() | {"SPARE_SLOTS": 0}, API_KEYS=OPERATOR_KEY, API_PROCESSES=1,
                CORS_ALLOWED_ORIGINS=PAGE, TRANSFER_MEMORY_MB=MEMORY_MB) as running:
        yield running


@pytest.fixture
def api(shared_engine):
    """Its one request process would hold up everyone, if any large work were left to it."""
    yield shared_engine
    wait_for(lambda: not transfer_files(shared_engine), "all transfers to be let go")


@pytest.fixture(scope="module")
def alice(shared_engine):
    return tenant(shared_engine, "alice")


@pytest.fixture(scope="module")
def bob(shared_engine):
    return tenant(shared_engine, "bob")


def bulk_pool_stopped(engine):
    return frozen(engine.processes("cee-bulk"))


def wait_transfers(engine, count):
    wait_for(lambda: len(transfer_files(engine)) == count,
             lambda: f"{count} transfers; there are {len(transfer_files(engine))}")


def assert_served(client):
    assert client.post("/submit?wait=true", json=HELLO).json()["stdout"] == "hello\n"


def assert_large_result_served(client):
    result = client.post("/submit?wait=true", data=large_body(100000, "cat")).json()
    assert len(result["stdout"]) > 99000


def assert_nothing_on_disk(engine):
    """test_system_nginx.py has the control: with the first release's site, this finds bytes."""
    assert nginx_disk_bytes(engine.processes("nginx")) == 0


def accepted_id(response):
    assert response.status_code == 202, response.text
    return response.json()["id"]


@pytest.mark.slow
def test_many_large_bodies_wait_for_their_tenant_s_turns(api, alice, bob):
    keys = [alice, tenant(api, "alice")]
    bodies = [large_body(4 * MIB, f"echo {i}") for i in range(12)]

    def send(i):
        # In pieces, it goes without a length.
        data = iter([bodies[i][:100], bodies[i][100:]]) if i % 4 == 3 else bodies[i]
        return accepted_id(keys[i % 2].post("/submit", data=data))
    with ThreadPoolExecutor(len(bodies) + 1) as pool:
        with bulk_pool_stopped(api):
            answers = [pool.submit(send, i) for i in range(len(bodies))]
            wait_transfers(api, len(bodies))
            wait_for(lambda: sum(size > 4 * MIB for size in transfer_files(api)) == 4,
                     "half of the memory to be used")
            assert_served(bob)
            assert not any(answer.done() for answer in answers)
            assert sum(transfer_files(api)) < (MEMORY_MB / 2 + 2) * MIB
            assert_nothing_on_disk(api)

            large = pool.submit(bob.post, "/submit", data=large_body(5 * MIB))
            wait_for(lambda: max(transfer_files(api)) > 5 * MIB, "the other tenant's body")
        job_ids = [answer.result() for answer in answers]
    bob_s = bob.record(accepted_id(large.result()))["created_at"]
    assert sum(alice.record(each)["created_at"] < bob_s for each in job_ids) < len(bodies) / 2
    for i, job_id in enumerate(job_ids):
        assert alice.result(job_id)["stdout"] == f"{i}\n"
        assert alice.get(f"/jobs/{job_id}/request").content == bodies[i]


def test_slow_uploads_hold_only_their_tenant_s_share(api, alice, bob, stack):
    body = large_body(8 * MIB)
    slow = [stack.enter_context(send_head(api, alice.key, "POST /submit",
                                          f"Content-Length: {len(body)}")) for _ in range(6)]
    for connection in slow:
        connection.sendall(body[:70000])
    wait_transfers(api, len(slow))
    accepted_id(bob.post("/submit", data=large_body(MIB)))
    assert_nothing_on_disk(api)
    for connection in slow[:-1]:
        connection.close()
    slow[-1].sendall(body[70000:])
    assert alice.result(json.load(read_head(slow[-1]))["id"])["stdout"] == "large\n"


@pytest.mark.parametrize("length", [f"Content-Length: {16 * MIB}", "Transfer-Encoding: chunked"])
@pytest.mark.parametrize("line, status", [
    ("POST /submit", 401), ("POST /submit?api_key=a-wrong-key", 401), ("GET /usage", 401),
    ("PUT /submit", 405), ("POST /nowhere", 404), ("GET /health", 200)])
def test_a_stranger_is_answered_before_the_body_is_taken(api, line, status, length):
    with send_head(api, None, line, length, f"Origin: {PAGE}") as connection:
        connection.sendall(b"100000\r\n" + b" " * 200000)
        answer = read_head(connection)
        assert (answer.status, answer.getheader("Access-Control-Allow-Origin")) == (status, PAGE)
        if status == 401:
            assert answer.getheader("WWW-Authenticate") == "Bearer"
            assert json.load(answer)["code"] == "unauthorized"
        assert not transfer_files(api)
        assert_nothing_on_disk(api)
    assert "a-wrong-key" not in api.log()


def test_a_client_that_sends_all_before_it_reads_gets_its_answer(api, alice):
    body = large_body(16 * MIB)
    refusal(api.with_key("wrong").post("/submit", data=body), 401, "unauthorized")
    refusal(alice.get("/metrics", data=body), 403, "forbidden")
    assert alice.get("/languages", data=body).json() == alice.get_json("/languages")
    job_id = alice.submit(live=True, **HELLO)
    assert list(alice.events(job_id, data=body))[-1].data["stdout"] == "hello\n"


def test_archives_are_unpacked_in_turns(api, alice, bob):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in ("main.sh", b"wc -c <zeros"), ("zeros", bytes(4 * MIB)):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    body = {"language": "bash", "entry": "main.sh",
            "archive": {"base64": base64.b64encode(packed.getvalue()).decode()}}
    with ThreadPoolExecutor(2) as pool:
        with bulk_pool_stopped(api):
            answers = [pool.submit(alice.post, "/submit?wait=true", json=body) for _ in range(2)]
            wait_transfers(api, 2)
            assert_served(bob)
        assert [answer.result().json()["stdout"] for answer in answers] == [f"{4 * MIB}\n"] * 2


def test_past_the_bound_the_tenant_who_has_most_is_refused(api, alice, bob, stack):
    allow_many_descriptors()
    answered = select.poll()
    waiting = {}
    for _ in range(1024):
        connection = stack.enter_context(send_head(
            api, alice.key, "POST /submit", f"Content-Length: {MIB}", f"Origin: {PAGE}"))
        waiting[connection.fileno()] = connection
        answered.register(connection, select.POLLIN)
    wait_transfers(api, 1024)
    assert not answered.poll(0)

    assert "try again" in refusal(alice.post("/submit", data=large_body(MIB)), 503,
                                  "transfers_full")
    accepted_id(bob.post("/submit", data=large_body(MIB)))
    [(displaced, _)] = answered.poll(60000)
    answer = read_head(waiting[displaced])
    assert (answer.status, answer.getheader("Access-Control-Allow-Origin")) == (503, PAGE)
    wait_for(lambda: api.metrics().get('cee_refusals_total{cause="transfers_full"}') == 2,
             "the refusals to be counted")


@pytest.mark.slow
def test_slow_readers_of_one_request_share_one_copy(api, alice, bob, stack):
    body = large_body(16 * MIB)
    job_id = alice.post("/submit?wait=true", data=body).json()["id"]
    answers = [read_head(stack.enter_context(
        send_head(api, alice.key, f"GET /jobs/{job_id}/request"))) for _ in range(60)]
    assert_served(bob)
    assert_large_result_served(bob)
    refusal(bob.get(f"/jobs/{job_id}/request"), 404, "not_found")
    wait_transfers(api, 1)
    assert_nothing_on_disk(api)
    assert answers[0].read() == answers[-1].read() == body
    for answer in answers:
        answer.close()


@pytest.mark.slow
def test_slow_readers_of_many_answers_hold_only_their_tenant_s_share(api, alice, bob, stack):
    body = json.dumps(LARGE_RESULT).encode()
    with slot_taken(api):
        waiter = stack.enter_context(send_head(api, alice.key, "POST /submit?wait=true",
                                               f"Content-Length: {len(body)}"))
        waiter.sendall(body)
        wait_parked(api, 1)
        job_id = alice.submit(**LARGE_RESULT)
        early = stack.enter_context(send_head(api, alice.key, f"GET /result/{job_id}"))
        wait_parked(api, 2)
    wait_for(lambda: sum(size > 9000000 for size in transfer_files(api)) == 2, "two results")
    assert_served(bob)
    assert_large_result_served(bob)
    assert_nothing_on_disk(api)

    # Once others wait for memory, a reader that has long stood still is dropped.
    answers = [read_head(each) for each in (waiter, early)]
    starts = [answer.read(2 * MIB) for answer in answers]
    later = [stack.enter_context(send_head(api, alice.key, f"GET {path}/{job_id}"))
             for path in ("/result", "/jobs")]
    wait_transfers(api, 4)
    assert not select.select(later, [], [], 0.5)[0]
    assert sum(size > MIB for size in transfer_files(api)) == 2

    waited, followed = (start + answer.read() for start, answer in zip(starts, answers))
    with ThreadPoolExecutor(2) as pool:
        replayed, record = pool.map(lambda each: read_head(each).read(), later)
    results = [json.loads(waited), json.loads(record)["result"],
               *(list(parse_events([each]))[-1].data for each in (followed, replayed))]
    assert all(base64.b64decode(result["files"]["f"]["base64"]) == bytes(7000000)
               for result in results)


def assert_reads_wait_for_a_turn(engine, client, paths):
    """Returns the answers."""
    with ThreadPoolExecutor(len(paths)) as pool:
        with bulk_pool_stopped(engine):
            answers = [pool.submit(client.get, path) for path in paths]
            wait_transfers(engine, len(paths))
            assert len(client.get_json("/dashboard/jobs?limit=1")) == 1
        return [answer.result() for answer in answers]


@pytest.mark.parametrize("count, warnings", [(30, 32), (101, 0)], ids=["large", "long"])
def test_a_list_waits_for_a_turn_and_is_whole(api, count, warnings):
    carol = tenant(api, f"carol{count}")
    unknown_fields = {f"{i:02}" + "x" * 60: 1 for i in range(warnings)}
    with slot_taken(api):
        job_ids = [carol.submit(**HELLO, **unknown_fields) for _ in range(count)]
        for job_id in job_ids:
            carol.delete(f"/jobs/{job_id}")
    [listed] = assert_reads_wait_for_a_turn(api, carol, ["/dashboard/jobs?limit=500"])
    assert [record["id"] for record in listed.json()] == job_ids[::-1]


@pytest.mark.slow
def test_large_reads_from_the_history_wait_for_a_turn(start_engine, stack):
    postgres = stack.enter_context(Postgres())
    engine = start_engine(languages=shipped_languages("bash"), DATABASE_URL=postgres.url,
                          JOB_TTL_SECONDS=1, RESULT_TTL_SECONDS=1, API_PROCESSES=1)
    body = large_body(MIB, "head -c 100000 /dev/zero | tee /dev/stderr")
    job_ids = [accepted_id(engine.post("/submit", data=body)) for _ in range(6)]
    wait_for(lambda: not engine.redis("EXISTS", *(f"cee:job:{each}" for each in job_ids)),
             "Redis to let the jobs go")
    request, record, events, listed = assert_reads_wait_for_a_turn(engine, engine, [
        f"/jobs/{job_ids[0]}/request", f"/jobs/{job_ids[0]}", f"/result/{job_ids[0]}",
        "/dashboard/jobs"])
    assert request.content == body
    assert record.json()["result"]["stdout"] == "\0" * 100000
    assert [event.data for event in parse_events([events.content])] == [record.json()["result"]]
    assert [each["id"] for each in listed.json()] == job_ids[::-1]


def test_revoking_a_key_ends_its_streams_and_transfers(api, alice, stack):
    doomed = tenant(api, "alice")
    body = large_body(12 * MIB)
    large_id = alice.post("/submit?wait=true", data=body).json()["id"]
    with ThreadPoolExecutor(1) as pool, slot_taken(api):
        job_id = alice.submit(**HELLO)
        ended, kept = (client.events(job_id) for client in (doomed, alice))
        next(ended), next(kept)
        waiter = pool.submit(doomed.post, "/submit?wait=true", json=HELLO)
        wait_parked(api, 3)
        cut, whole = (read_head(stack.enter_context(
            send_head(api, client.key, f"GET /jobs/{large_id}/request")))
            for client in (doomed, alice))
        upload = stack.enter_context(
            send_head(api, doomed.key, "POST /submit", f"Content-Length: {MIB}"))
        wait_transfers(api, 2)

        api.cee("keys", "revoke", doomed.key)
        assert list(ended) == []
        assert waiter.result().status_code == 202
        assert read_head(upload).status == 401
        assert len(cut.fp.read()) < len(body)
    assert whole.read() == body
    assert list(kept)[-1].data["stdout"] == "hello\n"


@pytest.mark.parametrize("name", ["cee-bulk", "cee-transfer"])
def test_a_process_that_dies_is_replaced(api, alice, name):
    old = api.processes(name)
    assert old
    kill(old)
    wait_for(lambda: len(set(api.processes(name)) - set(old)) == len(old), "new processes")
    assert alice.post("/submit?wait=true", data=large_body(MIB)).json()["stdout"] == "large\n"


def test_ready_names_no_address(start_engine, tmp_path):
    engine = start_engine(wait=False, **RUNC, DOCKER_HOST=f"unix://{tmp_path}/absent.sock")
    engine.wait_until_answers("/health")
    wait_for(lambda: "absent.sock" in engine.get("/dashboard/stats").text, engine.log)
    reason = refusal(engine.get("/ready"), 503, "not_ready")
    assert "no worker is ready" in reason and "absent" not in reason and "/" not in reason
