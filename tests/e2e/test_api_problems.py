"""The routes of stored problems, and submissions that name problems and blobs."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import HELLO, OPERATOR_KEY, one_slot, refusal, slot_taken, tenant
from harness.blobs import blob_path, digest_of, holds, upload
from harness.engine import Engine
from harness.needs import require_stack
from harness.processes import frozen
from harness.transfers import MIB, large_body, transfer_files
from harness.wait import wait_for

CAT = {"language": "bash", "code": "cat"}


@pytest.fixture(scope="module")
def api():
    require_stack()
    with Engine(**one_slot() | {"SPARE_SLOTS": 0}, API_KEYS=OPERATOR_KEY,
                API_PROCESSES=1) as running:
        yield running


@pytest.fixture
def alice(api, request):
    return tenant(api, "alice " + digest_of(request.node.name.encode())[:8])


@pytest.fixture(scope="module")
def bob(api):
    return tenant(api, "bob")


def put(client, name, /, **problem):
    return client.request("PUT", f"/problems/{name}", json=problem)


def store(client, name, /, **problem):
    answer = put(client, name, **problem)
    assert answer.status_code in (200, 201), answer.text
    return answer.json()["version"]


def echo_test(content):
    return {"stdin": content, "expected_stdout": content}


def cancel_new_job(client, **body):
    client.delete(f"/jobs/{client.submit(**body)}")


def test_a_problem_is_stored_replaced_listed_and_deleted(alice):
    first = put(alice, "sum", tests=[echo_test("1")], typo=1)
    assert first.status_code == 201 and "typo" in first.json()["warnings"][0]
    second = put(alice, "sum", tests=[echo_test("2")], cpu_time_ms=500)
    assert second.status_code == 200 and second.json()["version"] > first.json()["version"]
    store(alice, "A-b_c.1", tests=[{}])
    assert [each["name"] for each in alice.get_json("/problems")] == ["A-b_c.1", "sum"]
    problem = alice.get_json("/problems/sum")
    assert (problem["tests"], problem["cpu_time_ms"]) == ([echo_test("2")], 500)
    # What was read can be sent again, and is the same problem.
    assert store(alice, "sum", **problem) == problem["version"] == second.json()["version"]
    assert alice.delete("/problems/sum").status_code == 204
    refusal(alice.get("/problems/sum"), 404, "not_found")
    refusal(alice.delete("/problems/sum"), 404, "not_found")
    refusal(alice.post("/submit", json=CAT | {"problem": "sum"}), 404, "unknown_problem")


@pytest.mark.parametrize("name", ["a b", "a:1", "x" * 129, "...", "%FF", "a%0D%0AX-Added:%201"])
def test_a_name_that_no_problem_can_have(bob, name):
    answer = put(bob, name, tests=[{}])
    assert "cannot name a problem" in refusal(answer, 400, "bad_request")
    assert "X-Added" not in answer.headers
    refusal(bob.get(f"/problems/{name}"), 404, "not_found")
    refusal(bob.delete(f"/problems/{name}"), 404, "not_found")
    refusal(bob.post("/submit", json=CAT | {"problem": name}), 404, "unknown_problem")


def test_one_call_names_all_of_ten_thousand_missing_blobs(alice):
    contents = [b"%d" % i for i in range(10000)]
    upload(alice, contents[7])
    blobs = [{"blob": digest_of(each)} for each in contents]
    answer = put(alice, "many", tests=[{"stdin": one, "expected_stdout": other}
                                       for one, other in zip(blobs[::2], blobs[1::2])])
    refusal(answer, 409, "missing_blobs")
    assert answer.json()["missing"] == sorted(set(map(digest_of, contents)) - {digest_of(b"7")})
    assert alice.get_json("/problems") == []


def test_a_submission_learns_which_blobs_are_missing(alice):
    answer = alice.post("/submit", json=CAT | {
        "stdin": {"blob": digest_of(b"absent")}, "files": {"a": upload(alice, b"held")}})
    refusal(answer, 409, "missing_blobs")
    assert answer.json()["missing"] == [digest_of(b"absent")]


def test_a_problem_s_inline_tests_become_blobs_within_the_quota(api, alice):
    texts = [f"{i:200}" for i in range(100)]
    store(alice, "inline", tests=[echo_test(each) for each in texts])
    assert alice.get_json("/problems/inline")["tests"][-1]["stdin"] == {
        "blob": digest_of(texts[-1].encode()), "size": 200}
    refusal(alice.delete(blob_path(texts[0].encode())), 409, "blob_in_use")
    poor = tenant(api, "poor", "--max-blob-store-mb", 1)
    answer = put(poor, "inline", tests=[{"stdin": "x" * 2 * MIB}])
    assert "max_blob_store_mb" in refusal(answer, 429, "quota_exceeded")


def test_only_costly_work_waits_for_a_turn(api, alice, bob):
    store(alice, "small", tests=[echo_test(upload(alice, b"small"))])
    store(alice, "large", tests=[echo_test(str(i)) for i in range(3000)])
    source = upload(alice, b"echo read from the store")
    with slot_taken(api), ThreadPoolExecutor(1) as pool:
        with frozen(api.processes("cee-bulk") + api.processes("cee-blob-bulk")):
            waiting = pool.submit(cancel_new_job, alice, **CAT, problem="large")
            wait_for(lambda: transfer_files(api), "the large problem to wait")
            cancel_new_job(alice, **CAT, problem="small")
        waiting.result()
        # As if the blob store hung. Large work that does not need it goes on.
        with frozen(api.processes("cee-blob-bulk")):
            wait_for(lambda: not transfer_files(api), "the last transfer to end")
            waiting = pool.submit(cancel_new_job, alice, language="bash", code=source)
            wait_for(lambda: transfer_files(api), "the submission to wait")
            assert bob.post("/submit", data=large_body(MIB)).status_code == 202
            assert not waiting.done()
        waiting.result()


def test_a_tenant_cannot_use_read_delete_probe_or_replace_another_s(api, alice, bob):
    secret = os.urandom(100)
    blob = upload(alice, secret)
    version = store(alice, "exam", tests=[echo_test(blob)])
    before = alice.get_json("/problems/exam")

    def attempts(client, name, content):
        answers = [client.get(f"/problems/{name}"), client.delete(f"/problems/{name}"),
                   client.post("/submit", json=CAT | {"problem": name}),
                   client.post("/submit", json=CAT | {"stdin": content}),
                   client.post("/submit", json=CAT | {"stdin": content | {"size": 100}}),
                   client.post("/submit", json=CAT | {"code": content}),
                   put(client, "copy", tests=[echo_test(content)])]
        assert not any(answer.ok for answer in answers)
        return [(answer.status_code, answer.text.replace(name, "").replace(content["blob"], ""))
                for answer in answers]
    for other in bob, api:
        assert attempts(other, "exam", blob) == attempts(other, "quiz", {"blob": "0" * 64})
        assert "exam" not in other.get("/problems").text
    assert put(bob, "exam", tests=[{}]).status_code == 201
    assert bob.delete("/problems/exam").status_code == 204
    assert alice.get_json("/problems/exam") == before and before["version"] == version
    assert holds(alice, secret) and bob.run(**HELLO)["verdict"] == "ok"


def test_a_job_pins_its_blobs_and_its_problem_s_until_it_ends(api, alice):
    own, of_problem = b"the job's own", b"the problem's"
    store(alice, "pinned", tests=[echo_test(upload(alice, of_problem))])
    with slot_taken(api):
        job_id = alice.submit(**CAT, problem="pinned", files={"a": upload(alice, own)})
        alice.delete("/problems/pinned")
        for content in own, of_problem:
            refusal(alice.delete(blob_path(content)), 409, "blob_in_use")
        alice.delete(f"/jobs/{job_id}")
    for content in own, of_problem:
        assert alice.delete(blob_path(content)).status_code == 204


def test_a_job_keeps_its_version_through_a_replacement_and_a_deletion(api, alice):
    job_ids = []
    with slot_taken(api):
        for text in "first", "second":
            store(alice, "changing", tests=[echo_test(upload(alice, text.encode()))])
            job_ids.append(alice.submit(**CAT, problem="changing"))
        alice.delete("/problems/changing")
    results = [alice.result(each) for each in job_ids]
    assert [(each["verdict"], each["stdout"]) for each in results] == [
        ("ok", "first"), ("ok", "second")]


def test_a_source_and_an_input_may_be_blobs(api, alice):
    source = b"\xef\xbb\xbfrev\r\n"
    body = {"language": "bash", "code": upload(alice, source), "stdin": upload(alice, b"abc\n")}
    assert alice.post("/submit?wait=true", json=body).json()["stdout"] == "cba\n"
    # A large body first has a turn in which the blob store may not be used.
    padded = body | {"files": {"padding": "x" * MIB}}
    assert alice.post("/submit?wait=true", json=padded).json()["stdout"] == "cba\n"

    [file] = (api.state_dir / "blobs").glob(f"*/{digest_of(source)}-*")
    file.write_bytes(b"echo bad")
    answer = alice.post("/submit", json=body)
    refusal(answer, 409, "missing_blobs")
    assert answer.json()["missing"] == [digest_of(source)]


def test_a_submission_costs_redis_little_however_large_its_problem(api, alice):
    tests = [echo_test(upload(alice, b"%d\n" % i * 5000)) for i in range(100)]
    store(alice, "hundred", tests=tests, return_output="failed")
    result = alice.run(**CAT, problem="hundred")
    assert result["passed"] == 100
    keys = api.redis("KEYS", f"*{result['id']}*")
    assert keys and sum(api.redis("MEMORY", "USAGE", key) for key in keys) < 100_000
