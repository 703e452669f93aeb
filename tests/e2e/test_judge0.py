"""Judge0's API on a running engine."""

import base64
import re
import socket
import stat
import uuid
import zipfile

import pytest

from harness.api import OPERATOR_KEY, one_slot, slot_taken, tenant
from harness.engine import Engine
from harness.judge0 import BASH, MULTI_FILE, PYTHON, C, Judge0, encoded, zipped
from harness.needs import require_stack
from harness.receiver import Receiver, settled
from harness.wait import wait_for

DEFAULT_FIELDS = ["stdout", "time", "memory", "stderr", "token", "compile_output", "message",
                  "status"]
RESULT_FIELDS = ["stdout", "time", "memory", "stderr", "compile_output", "message", "finished_at",
                 "exit_code", "exit_signal", "wall_time"]
NOT_FOUND = {"status": 404, "error": "Not Found"}
PRIVILEGED = {"X-Auth-User": OPERATOR_KEY}
HI = {"language_id": BASH, "source_code": "echo hi"}


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(**one_slot(), API_KEYS=OPERATOR_KEY, MAX_QUEUE_DEPTH=20, COMPILE_CACHE_MB=16,
                JUDGE0_DELETE_ENABLED=True, CALLBACK_ALLOWED_HOSTS="127.0.0.1") as running:
        yield running


@pytest.fixture(scope="module")
def judge0(engine):
    return Judge0(engine)


def answer(response):
    return response.status_code, response.json() if response.content else None


def picked(submission, *names):
    return [submission[name] for name in names]


def test_a_submission_has_35_fields_of_which_8_are_the_default(judge0):
    token = judge0.create(PYTHON, "print(input(), __file__[-9:])", stdin="é", unknown=1,
                          memory_limit="64000.0", cpu_time_limit=2.5, stack_limit=None)
    assert list(token) == ["token"] and uuid.UUID(token["token"]).version == 4
    assert list(judge0.poll(token["token"], "")) == DEFAULT_FIELDS
    found = judge0.get_json(f"/submissions/{token['token']}/?fields=*")
    for name in ("time", "wall_time"):
        assert re.fullmatch(r"\d+\.(0|\d{0,2}[1-9])", found.pop(name))
    for name in ("created_at", "finished_at"):
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", found.pop(name))
    assert 500 < found.pop("memory") < 64000
    assert re.fullmatch(r"Python \(3\.\d+\.\d+\)", found["language"].pop("name"))
    assert found == token | {
        "stdout": "é script.py\n", "stderr": None, "compile_output": None, "message": None,
        "status": {"id": 3, "description": "Accepted"}, "status_id": 3, "exit_code": 0,
        "exit_signal": None, "language": {"id": PYTHON}, "language_id": PYTHON,
        "source_code": "print(input(), __file__[-9:])", "stdin": "é", "expected_output": None,
        "compiler_options": None, "command_line_arguments": None, "additional_files": None,
        "callback_url": None, "cpu_time_limit": "2.5", "cpu_extra_time": "1.0",
        "wall_time_limit": "10.0", "memory_limit": 64000, "stack_limit": 64000,
        "max_processes_and_or_threads": 60, "max_file_size": 1024, "number_of_runs": 1,
        "enable_per_process_and_thread_time_limit": False, "enable_network": False,
        "enable_per_process_and_thread_memory_limit": False, "redirect_stderr_to_stdout": False}


@pytest.mark.backend
@pytest.mark.parametrize("code, fields, status, message, exit_code, signal", [
    ("echo a; echo b >&2", {"expected_output": "a"}, (3, "Accepted"), None, 0, None),
    ("echo a", {"expected_output": "b"}, (4, "Wrong Answer"), None, 0, None),
    ("echo a; while :; do :; done", {"cpu_time_limit": 0.1, "cpu_extra_time": 0},
     (5, "Time Limit Exceeded"), "Time limit exceeded", 0, None),
    ("echo a; sleep 30", {"wall_time_limit": 2},
     (5, "Time Limit Exceeded"), "Time limit exceeded (wall clock)", 0, None),
    ("echo a; kill -SEGV $$", {"command_line_arguments": "'through a shell'"},
     (7, "Runtime Error (SIGSEGV)"), "Caught fatal signal 11", 0, 11),
    ("echo a; printf %2000s >file", {"max_file_size": 1},
     (8, "Runtime Error (SIGXFSZ)"), "Caught fatal signal 25", 0, 25),
    ("echo a; yes >&2", {"max_file_size": 1},
     (8, "Runtime Error (SIGXFSZ)"), "Caught fatal signal 25", 0, 25),
    ("echo a; kill -FPE $$", {}, (9, "Runtime Error (SIGFPE)"), "Caught fatal signal 8", 0, 8),
    ("echo a; kill -ABRT $$", {}, (10, "Runtime Error (SIGABRT)"), "Caught fatal signal 6", 0, 6),
    ("echo a; exit 3", {"expected_output": "a"},
     (11, "Runtime Error (NZEC)"), "Exited with error status 3", 3, None),
    ("echo a; sleep 0.2; tail /dev/zero", {"memory_limit": 32000},
     (11, "Runtime Error (NZEC)"), "Exited with error status 137", 137, None),
    ("echo a; kill -TERM $$", {}, (12, "Runtime Error (Other)"), "Caught fatal signal 15", 0, 15),
])
def test_each_end_of_a_run_has_its_status(judge0, code, fields, status, message, exit_code, signal):
    found = judge0.judge(BASH, code, **fields)
    assert tuple(found["status"].values()) == status
    assert picked(found, "stdout", "message", "exit_code", "exit_signal") == [
        "a\n", message, exit_code, signal]


def test_a_job_that_has_not_ended_has_no_result_and_one_that_the_engine_ends_is_13(engine, judge0):
    with slot_taken(engine):
        token = judge0.create(BASH, "sleep 19", wall_time_limit=20)["token"]
        queued = judge0.poll(token, past_status=0)
        assert answer(judge0.delete(f"/submissions/{token}", headers=PRIVILEGED)) == (
            400, {"error": "submission cannot be deleted because its status is 1 (In Queue)"})
    running = judge0.poll(token, past_status=1)
    engine.delete(f"/jobs/{token}")
    assert [found["status"] for found in (queued, running)] == [
        {"id": 1, "description": "In Queue"}, {"id": 2, "description": "Processing"}]
    assert {*picked(queued, *RESULT_FIELDS), *picked(running, *RESULT_FIELDS)} == {None}
    assert picked(judge0.poll(token), "status", "message") == [
        {"id": 13, "description": "Internal Error"}, "cancelled"]


def test_a_compilation_error_sets_only_its_output_and_its_time(judge0):
    found = judge0.judge(103, 'int main() { puts("hi"); }')
    assert found["status"] == {"id": 6, "description": "Compilation Error"}
    assert [name for name in RESULT_FIELDS if found[name]] == ["compile_output", "finished_at"]
    assert "main.c:1:14: error: implicit declaration" in found["compile_output"]


def test_an_old_gcc_only_warns_and_gets_no_flags_but_the_clients(engine, judge0):
    code = '''double cbrt(double); int twice(int);
              #ifndef __OPTIMIZE__
              int main(int n, char **v) { printf("%s %d %g", WORD, twice(n), cbrt(n * 8)); }
              #endif'''
    fields = {"compiler_options": """-lm '-DWORD="a b"' lib/*.c""",
              "additional_files": zipped({"lib/twice.c": "int twice(int n) { return 2 * n; }",
                                          "unused.c": "nonsense", "main.c": "overwritten"})}
    first, cached = (judge0.judge(C, code, **fields) for _ in range(2))
    assert first["stdout"] == "a b 2 2" and "warning: implicit" in first["compile_output"]
    assert engine.record(cached["token"])["result"]["compile"]["cached"]
    assert picked(cached, "stdout", "compile_output") == picked(first, "stdout", "compile_output")


def test_extra_time_shows_the_true_time_of_a_run_that_is_too_slow(judge0):
    found = judge0.judge(PYTHON, "import time\nwhile time.process_time() < 0.3: pass\nprint('end')",
                         cpu_time_limit=0.1, cpu_extra_time=5)
    assert picked(found, "status_id", "stdout") == [5, "end\n"] and float(found["time"]) > 0.25


@pytest.mark.parametrize("printed, expected, status", [
    (r"a \t\r\v\f\0\nb\n\n", "a\r\nb", 3), ("", "", 3), ("a", "", 4), (r"a\rb", "a\nb", 4),
    (" a", "a", 4)])
def test_output_is_compared_by_lines_that_only_lf_ends(judge0, printed, expected, status):
    found = judge0.judge(BASH, f"printf '{printed}'", expected_output=expected)
    assert found["status_id"] == status


def test_each_stream_has_max_file_size_to_itself(engine, judge0):
    assert judge0.judge(BASH, "printf %1024s; printf %1024s >&2", max_file_size=1)["status_id"] == 3
    for redirect, stream in (("", "stdout"), (">&2", "stderr")):
        found = judge0.judge(BASH, f"printf %1025s {redirect}", max_file_size=1)
        assert found["status_id"] == 8 and len(found[stream]) == 1024
        result = engine.record(found["token"])["result"]
        assert result.get("stderr_passed_limit", False) == (stream == "stderr")


def test_merged_streams_are_in_the_order_written_and_are_what_is_compared(judge0):
    found = judge0.judge(PYTHON, "import sys\nprint(1)\nprint(2, file=sys.stderr)\nprint(3)",
                         redirect_stderr_to_stdout=True, expected_output="1\n2\n3")
    assert picked(found, "status_id", "stdout", "stderr") == [3, "1\n2\n3\n", None]


def test_arguments_lose_seven_characters_and_are_split_as_a_shell_does(judge0):
    found = judge0.judge(BASH, 'printf "[%s]" "$@"',
                         command_line_arguments=r'''a "b c" d\ e 'f"' '' $HOME;`id`&<|> *.sh''')
    assert found["stdout"] == '[a][b c][d e][f"][][HOMEid][script.sh]'


def test_base64_keeps_every_byte_of_the_source_the_input_and_the_zip(judge0):
    source, data = b"cat - script.sh other.sh #\xff\r\n", bytes(range(256))
    query = "base64_encoded=true"
    found = judge0.judge(BASH, encoded(source).rstrip("="), query, stdin=encoded(data),
                         additional_files=zipped({"./other.sh": "\ufeff\r\n"}))
    assert base64.b64decode(found["stdout"]) == data + source + b"\xef\xbb\xbf\r\n"
    assert re.fullmatch(r"(.{60}\n)+.{1,60}\n", found["stdout"]) and found["stderr"] is None
    assert [base64.b64decode(found[name]) for name in ("source_code", "stdin")] == [source, data]
    assert judge0.poll(found["token"], "base64_encoded=1")["stdout"].startswith(
        data.decode(errors="replace"))


def test_large_submissions_are_read_in_any_view(judge0):
    text = "x" * 200_000
    found = judge0.judge(BASH, "cat", stdin=text, expected_output=text)
    assert picked(found, "status_id", "stdout", "stdin") == [3, text, text]
    token = found["token"]
    assert judge0.get_json(f"/submissions/{token}?fields=*") == found
    assert judge0.get_json(f"/submissions/{token}?fields=status_id") == {"status_id": 3}
    assert judge0.get_json(f"/submissions/batch?tokens={token},{token}&fields=*") == {
        "submissions": [found, found]}


def test_runs_are_repeated_until_one_fails(engine, judge0):
    for code, verdicts in (("echo a", ["ok"] * 3), ("echo b", ["wrong_answer"] + ["skipped"] * 2)):
        found = judge0.judge(BASH, code, number_of_runs=3, expected_output="a")
        tests = engine.record(found["token"])["result"]["tests"]
        assert [test["verdict"] for test in tests] == verdicts
        assert found["stdout"] == code[5:] + "\n"


def test_a_multi_file_program_has_its_commands_in_the_zip(judge0):
    files = {"compile": "echo built; gcc src/a.c -o a; echo done >&2", "run": "./a; echo $#",
             "src/a.c": "int puts(const char *); int main() { puts(\"hi\"); }"}
    found = judge0.judge(MULTI_FILE, "", additional_files=zipped(files), command_line_arguments="a")
    assert picked(found, "stdout", "compile_output") == ["hi\n0\n", "built\ndone\n"]
    found = judge0.judge(MULTI_FILE, None, additional_files=zipped({"run.sh": "cat"}), stdin="in")
    assert picked(found, "stdout", "compile_output", "source_code") == ["in", None, None]


def test_a_zip_keeps_its_one_folder_and_may_be_empty(judge0):
    found = judge0.judge(BASH, "cat data/a", additional_files=zipped({"data/a": "1"}))
    assert found["stdout"] == "1"
    assert judge0.judge(BASH, "ls", additional_files=zipped({}))["stdout"] == "script.sh\n"


def test_a_bad_zip_is_refused_with_its_cause(judge0):
    link = zipfile.ZipInfo("link")
    link.create_system, link.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
    for files, cause in [(encoded("no zip"), "zip"), (zipped({"../a": ""}), "climbs out"),
                         (zipped({"a": "", link: "a"}), "link is a link"),
                         (zipped({"big": bytes(10240 * 1024 + 1)}), "larger than 10240 KiB")]:
        status, faults = answer(judge0.offer(BASH, ":", additional_files=files))
        assert status == 422 and cause in faults["additional_files"][0]


@pytest.mark.parametrize("fields, faults", [
    ({"source_code": " \n", "language_id": None},
     {"source_code": "can't be blank", "language_id": "can't be blank"}),
    ({"language_id": 70}, {"language_id": "language with id 70 doesn't exist"}),
    ({"language_id": 73}, {"language_id": "language with id 73 doesn't exist"}),
    ({"language_id": 34}, {"language_id":
                           "language with id 34 is archived and cannot be used anymore"}),
    ({"language_id": MULTI_FILE},
     {"source_code": "must be blank", "additional_files": "can't be blank"}),
    ({"language_id": MULTI_FILE, "source_code": "", "additional_files": zipped({"a/run": ""})},
     {"additional_files": "must have a script called run at its root"}),
    ({"cpu_time_limit": 15.5, "cpu_extra_time": "soon", "wall_time_limit": 0.5, "stack_limit": -1,
      "memory_limit": 512001, "number_of_runs": 0},
     {"cpu_time_limit": "must be less than or equal to 15.0", "cpu_extra_time": "is not a number",
      "wall_time_limit": "must be greater than or equal to 1",
      "stack_limit": "must be greater than or equal to 0",
      "memory_limit": "must be less than or equal to 512000",
      "number_of_runs": "must be greater than 0"}),
    ({"command_line_arguments": "é" * 513, "compiler_options": "-O2"},
     {"command_line_arguments": "is too long (maximum is 512 characters)",
      "compiler_options": "setting compiler options is only allowed for compiled languages"}),
    ({"enable_network": True, "callback_url": "http://127.0.0.2:9/"},
     {"enable_network": "enabling network is not allowed",
      "callback_url": "setting callback is not allowed"}),
])
def test_every_bad_field_is_named(judge0, fields, faults):
    assert answer(judge0.post("/submissions", json=HI | fields)) == (
        422, {name: [text] for name, text in faults.items()})


def test_other_errors_have_judge0s_forms(engine, judge0):
    assert answer(judge0.post("/submissions", data="{")) == (
        400, {"status": 400, "error": "Bad Request"})
    assert answer(judge0.offer(BASH, ":", "wait=true&fields=a,token,b")) == (
        400, {"error": "invalid fields: [a, b]"})
    own_job = engine.submit(language="bash", code=":")
    for path in (f"/submissions/{uuid.uuid4()}", f"/submissions/{own_job}", "/languages/70", "/x"):
        assert answer(judge0.get(path)) == (404, NOT_FOUND)


def test_a_full_queue_is_503(engine, judge0):
    engine = tenant(engine, "crowd")
    crowd = Judge0(engine)
    with slot_taken(engine):
        status, places = answer(crowd.post("/submissions/batch", json={"submissions": [HI] * 20}))
        refusals = [crowd.offer(BASH, ":"), crowd.post("/submissions/batch",
                                                       json={"submissions": [HI]})]
        for place in places:
            engine.delete(f"/jobs/{place.get('token')}")
    assert status == 201 and "token" in places[0]
    assert all(place.keys() == {"token"} or place == {"error": "queue is full"} for place in places)
    assert list(map(answer, refusals)) == [(503, {"error": "queue is full"})] * 2


@pytest.mark.parametrize("kind", ["data", "files"])
def test_a_body_may_be_a_form(judge0, kind):
    form = {"language_id": str(BASH), "source_code": "cat; echo +", "stdin": "é&=\r\n",
            "memory_limit": "", "enable_network": "false", "compiler_options": ""}
    if kind == "files":
        form = {name: (None, value) for name, value in form.items()}
    assert answer(judge0.post("/submissions/?wait=true&fields=stdout", **{kind: form})) == (
        201, {"stdout": "é&=\r\n+\n"})


def test_a_batch_answers_for_each_place(judge0):
    blank = {"source_code": ["can't be blank"]}
    items = [HI, {"language_id": BASH}, HI | {"additional_files": zipped({"a": ""})}]
    status, (first, bad, last) = answer(judge0.post("/submissions/batch?wait=true",
                                                    json={"submissions": items}))
    assert (status, bad) == (201, blank)
    judge0.poll(last["token"])
    tokens = f"{last['token']},{uuid.uuid4()},junk,{first['token']}"
    wanted = {"submissions": [last | {"stdout": "hi\n"}, None, None, first | {"stdout": "hi\n"}]}
    assert judge0.get_json(f"/submissions/batch?fields=token,stdout&tokens={tokens}") == wanted
    assert judge0.get_json("/submissions/batch?fields=token,stdout",
                           headers={"tokens": tokens}) == wanted
    assert answer(judge0.post("/submissions/batch", json={"submissions": items[1:2]})) == (
        422, [blank])
    for count, text in ((0, "there should be at least one submission in a batch"), (
            21, "number of submissions in a batch should be less than or equal to 20")):
        assert answer(judge0.post("/submissions/batch", json={"submissions": [HI] * count})) == (
            400, {"error": text})
        assert answer(judge0.get("/submissions/batch?tokens=" + "a," * count)) == (
            400, {"error": text})


def test_a_callback_is_an_unsigned_put_of_the_default_fields_in_base64(engine, judge0):
    with Receiver() as receiver:
        # Only a try that gets no answer is repeated.
        url = receiver.url("/end",
                           lambda handler: handler.connection.shutdown(socket.SHUT_RDWR), 500)
        token = judge0.judge(BASH, "echo hi", callback_url=url)["token"]
        assert picked(settled(engine, token), "attempts", "last_status") == [2, 500]
        call = receiver.calls_to("/end")[-1]
    assert (call.method, call.headers["content-type"]) == ("PUT", "application/json")
    assert call.json == judge0.get_json(f"/submissions/{token}?base64_encoded=true")
    assert call.json["stdout"] == "aGkK\n" and "webhook-signature" not in call.headers


def test_a_key_is_taken_from_each_of_its_places_and_is_never_kept(engine, judge0):
    owner = tenant(engine, "keyed")
    bare = Judge0(engine.with_key(None))
    for headers in ({"X-Auth-Token": owner.key}, {"X-RapidAPI-Key": owner.key},
                    {"x-apihub-key": owner.key}, {"Authorization": f"Bearer {owner.key}"}):
        assert answer(bare.post("/authenticate", headers=headers)) == (200, None)
    for headers in ({}, {"X-Auth-Token": "wrong"}):
        assert answer(bare.get("/languages", headers=headers)) == (401, None)
    assert answer(bare.get("/")) == (200, None)
    token = bare.judge(BASH, ":", f"X-Auth-Token={owner.key}",
                       **{"X-Auth-Token": owner.key})["token"]
    assert picked(owner.record(token), "tenant", "api") == ["keyed", "judge0"]
    stored = owner.get(f"/jobs/{token}/request").text
    assert "source_code" in stored and owner.key not in stored + engine.log()


def test_a_tenant_cannot_read_anothers_token(engine, judge0):
    owner, stranger = (Judge0(tenant(engine, name)) for name in ("owner", "stranger"))
    token = owner.judge(BASH, "echo secret")["token"]
    for reader in (owner, judge0):
        assert reader.get_json(f"/submissions/batch?tokens={token}")["submissions"][0]["stdout"]
    assert answer(stranger.get(f"/submissions/{token}")) == (404, NOT_FOUND)
    assert stranger.get_json(f"/submissions/batch?tokens={token}&fields=*") == {
        "submissions": [None]}
    for method, path in (("GET", "/submissions"), ("DELETE", f"/submissions/{token}"),
                         ("POST", "/authorize")):
        for headers in ({}, {"X-Auth-User": stranger.token}):
            assert answer(stranger.request(method, path, headers=headers)) == (403, None)


def test_the_operator_pages_through_submissions_and_deletes_one(engine, judge0):
    def page(query):
        return judge0.get_json(f"/submissions?fields=token&{query}", headers=PRIVILEGED)

    tokens = [{"token": judge0.judge(BASH, "echo hi")["token"]} for _ in range(3)]
    engine.run(language="bash", code=":")
    total = page("")["meta"]["total_count"]
    assert page("per_page=2") == {"submissions": tokens[:0:-1], "meta": {
        "current_page": 1, "next_page": 2, "prev_page": None, "total_pages": (total + 1) // 2,
        "total_count": total}}
    assert page("per_page=2&page=2")["submissions"][0] == tokens[0]
    assert picked(page(f"per_page=1&page={total}")["meta"], "prev_page", "next_page") == [
        total - 1, None]
    assert page(f"page={total + 1}")["submissions"] == []
    for name in ("page", "per_page"):
        assert answer(judge0.get(f"/submissions?{name}=-1", headers=PRIVILEGED)) == (
            400, {"error": f"invalid {name}: -1"})

    path = f"/submissions/{tokens[2]['token']}"
    assert answer(judge0.delete(path + "?fields=stdout", headers=PRIVILEGED)) == (
        200, {"stdout": "aGkK\n"})
    assert answer(judge0.get(path)) == answer(judge0.delete(path, headers=PRIVILEGED)) == (
        404, NOT_FOUND)
    assert page("per_page=1")["submissions"] == [tokens[1]]
    assert answer(judge0.post("/authorize", headers=PRIVILEGED)) == (200, None)


def test_deleting_is_off_by_default(start_engine):
    judge0 = Judge0(start_engine(APP_MODE="api", API_PROCESSES=1))
    assert answer(judge0.delete(f"/submissions/{uuid.uuid4()}")) == (
        400, {"error": "delete not allowed"})


def test_languages_are_those_that_a_worker_can_run_with_their_true_versions(engine, judge0):
    versions = {each["id"]: each["version"] for each in engine.get_json("/languages")}
    listed = judge0.get_json("/languages")
    names = {each["id"]: each["name"] for each in listed}
    assert len(names) == len(listed) and list(names.values()) == sorted(names.values())
    assert (names[PYTHON], names[75]) == (
        f"Python ({versions['python']})", f"C (GCC {versions['c']})")
    assert not {70, 26, 73} & names.keys()
    assert judge0.get_json("/languages/all") == [each | {"is_archived": False} for each in listed]
    assert judge0.get_json("/languages/103") == {
        "id": 103, "name": names[103], "is_archived": False, "source_file": "main.c",
        "compile_cmd": "gcc -Wl,--no-as-needed %s main.c", "run_cmd": "./a.out"}
    assert judge0.get_json(f"/languages/{PYTHON}")["compile_cmd"] is None


def test_the_service_describes_itself(engine, judge0):
    for base_path, version in (("/judge0", "1.13.1"), ("/judge0-extra", "1.13.1-extra")):
        client = Judge0(engine, base_path)
        about = client.get_json("/about")
        assert about.keys() == {"version", "homepage", "source_code", "maintainer"}
        assert about["version"] == client.get("/version").text == version
    statuses = judge0.get_json("/statuses")
    assert [each["id"] for each in statuses] == list(range(1, 15))
    assert statuses[13]["description"] == "Exec Format Error"
    config = judge0.get_json("/config_info")
    assert len(config) == 39
    assert picked(config, "cpu_time_limit", "max_max_file_size", "max_queue_size",
                  "enable_callbacks", "enable_submission_delete") == [5, 4096, 20, True, True]
    idle = [{"queue": "1.13.1", "size": 0, "available": 1, "idle": 1, "working": 0, "paused": 0,
             "failed": 0}]
    wait_for(lambda: judge0.get_json("/workers") == idle, "an idle worker")
    counted = Judge0(tenant(engine, "counted"))
    counted.judge(BASH, ":")
    assert counted.get_json("/statistics")["submissions"]["total"] == 1
    assert int(judge0.get_json("/system_info")["CPU(s)"]) > 0
    assert "isolate" in judge0.get("/isolate").text and "MIT" in judge0.get("/license").text
