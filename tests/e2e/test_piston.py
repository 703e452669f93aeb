"""Piston's API, on the wire and through its client from npm."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.engine import ROOT, Engine, shipped_languages
from harness.front_ends import PATIENT_MS, run_npm_client
from harness.needs import require_language, require_stack
from harness.patient import patient_languages
from harness.wait import wait_for

STAGE_KEYS = {"stdout", "stderr", "output", "code", "signal", "status", "message", "cpu_time",
              "wall_time", "memory"}
MAX_OUTPUT_BYTES = 20000
TABLE = json.loads((ROOT / "compatible/piston.json").read_text())["languages"]


@pytest.fixture(scope="module")
def engine():
    require_stack()
    languages = patient_languages("python", "bash", "c", "cpp", "javascript")
    languages["ruby"] = shipped_languages()["ruby"] | {"image": "cee-never-built"}
    with Engine(languages=languages, MAX_OUTPUT_BYTES=MAX_OUTPUT_BYTES) as running:
        yield running


def post(engine, language, *files, **fields):
    files = [{"content": file} if isinstance(file, str) else file for file in files]
    return engine.post("/api/v2/execute", json={
        "language": language, "version": "*", "files": files, "run_timeout": PATIENT_MS,
        "compile_timeout": 2 * PATIENT_MS} | fields)


def execute(engine, language, *files, **fields):
    answer = post(engine, language, *files, **fields)
    assert answer.status_code == 200, answer.text
    return answer.json()


def refused(answer, status):
    assert (answer.status_code, answer.headers["Content-Type"]) == (status, "application/json")
    assert set(answer.json()) == {"message"}
    return answer.json()["message"]


def test_every_row_of_the_table_runs_on_a_shipped_language():
    assert {name for row in TABLE for name in row["runs_on"]} <= set(shipped_languages())


@pytest.mark.parametrize("path", ["/api/v2/runtimes", "/api/v2/piston/runtimes/"])
def test_runtimes_are_what_a_worker_has(engine, path):
    runtimes = {each.pop("language"): each for each in engine.get_json(path)}
    assert set(runtimes) == {"python", "bash", "c", "c++", "javascript"}
    assert all(re.fullmatch(r"[1-9]\d*\.\d+\.\d+", each["version"]) for each in runtimes.values())
    assert (runtimes["c++"]["aliases"], runtimes["c++"]["runtime"]) == (["cpp", "g++"], "gcc")
    assert set(runtimes["bash"]) == {"version", "aliases"}


def test_packages_are_listed_and_cannot_be_changed(engine):
    packages = engine.get_json("/api/v2/packages")
    assert sorted(each["language"] for each in packages) == ["bash", "gcc", "node", "python"]
    assert all(each["installed"] is True and each["language_version"] for each in packages)
    for method in "POST", "DELETE":
        answer = engine.request(method, "/api/v2/packages", json={"language": "go", "version": "*"})
        assert "cee images build" in refused(answer, 403)


def test_the_other_routes(engine):
    for path in "/api/v2", "/api/v2/", "/api/v2/piston/":
        assert engine.get_json(path) == {"message": "Piston v3.1.1"}
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
    assert "WebSocket" in refused(engine.get("/api/v2/connect", headers=upgrade), 400)
    for path in "/api/v2/nothing", "/api/v2/execute":
        assert refused(engine.get(path), 404) == "Not Found"


def test_an_alias_and_a_pinned_version_give_the_name_and_the_true_version(engine):
    result = execute(engine, "py", "import platform; print(platform.python_version())",
                     version="3.10.0", log=0, args=None)
    assert set(result) == {"language", "version", "run"} and set(result["run"]) == STAGE_KEYS
    assert result["language"] == "python"
    assert result["run"]["stdout"].startswith(result["version"].removesuffix(".0"))
    assert 1e6 < result["run"]["memory"] < 1e8
    assert all(0 < result["run"][time] < PATIENT_MS for time in ("cpu_time", "wall_time"))


def test_files_arrive_byte_for_byte_and_the_first_text_is_the_entry(engine):
    result = execute(
        engine, "bash", {"name": "in/a.bin", "content": "AP8=", "encoding": "base64"},
        {"content": "00fE", "encoding": "hex"}, {"name": "empty", "content": "", "encoding": "hex"},
        {"name": "go", "encoding": "other",
         "content": "echo $0; cat in/a.bin *.* empty | od -An -tx1"},
        {"name": "lib.sh", "content": "\ufeff\r\n\0"})
    assert result["run"]["output"] == "go\n 00 ff 00 fe ef bb bf 0d 0a 00\n"


@pytest.mark.parametrize("stdin, read", [(None, "\n"), ("a", "a\n"), ("a\r\n", "a\r\n")])
def test_stdin_ends_in_a_newline(engine, stdin, read):
    assert execute(engine, "bash", "cat", stdin=stdin, args="")["run"]["stdout"] == read


def test_no_shell_reads_the_arguments(engine):
    result = execute(engine, "bash", 'printf "[%s]" "$@"', args=["a b", "$HOME;", 12, 1.5, ""])
    assert result["run"]["stdout"] == "[a b][$HOME;][12][1.5][]"


def test_output_has_both_streams_as_they_came(engine):
    run = execute(engine, "bash", r"echo a >&2; sleep 0.5; printf 'b\377\n'")["run"]
    assert (run["stdout"], run["stderr"], run["output"]) == ("b\ufffd\n", "a\n", "a\nb\ufffd\n")


@pytest.mark.parametrize("code, limits, ending", [
    ("", {}, (0, None, None, None)),
    ("exit 3", {}, (3, None, "RE", "Exited with error status 3")),
    ("kill -SEGV $$", {}, (None, "SIGSEGV", "SG", "Caught fatal signal 11")),
    ("while :; do :; done", {"run_cpu_time": 100}, (None, "SIGKILL", "TO", "Time limit exceeded")),
    ("sleep 99", {"run_timeout": 300.5},
     (None, "SIGKILL", "TO", "Time limit exceeded (wall clock)")),
    ("yes", {}, (None, "SIGKILL", "OL", "stdout length exceeded")),
    ("yes >&2", {}, (None, "SIGKILL", "EL", "stderr length exceeded")),
    (f"yes | head -c {MAX_OUTPUT_BYTES} | tee /dev/stderr", {}, (0, None, None, None)),
    ("tail /dev/zero; exec tail /dev/zero", {"run_memory_limit": 16 << 20},
     (137, None, "RE", "Exited with error status 137")),
])
def test_each_ending(engine, code, limits, ending):
    run = execute(engine, "bash", code, **limits)["run"]
    assert (run["code"], run["signal"], run["status"], run["message"]) == ending
    assert set(run) == STAGE_KEYS


def test_a_cancelled_job_is_the_sandbox_s_fault(engine):
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(execute, engine, "bash", "sleep 99")
        job, = wait_for(lambda: engine.get_json("/dashboard/jobs?status=running"))
        engine.delete(f"/jobs/{job['id']}")
        run = answer.result()["run"]
    assert (run["code"], run["signal"], run["status"]) == (None, None, "XX")


def test_c_is_c11_with_every_source_and_keeps_its_headers(engine):
    main = ('#include <math.h>\n#include <stdio.h>\n#include "two.h"\n#warning careful\n'
            'int main(void) { printf("%ld %g", __STDC_VERSION__, sqrt(two() * 8)); }')
    result = execute(engine, "gcc", main, {"name": "two.h", "content": "int two(void);"},
                     "int two(void) { return 2; }")
    assert (result["language"], result["run"]["stdout"]) == ("c", "201112 4")
    assert set(result["compile"]) == STAGE_KEYS and result["compile"]["code"] == 0
    assert "careful" in result["compile"]["stderr"] == result["compile"]["output"]


def test_after_a_failed_compilation_run_is_a_copy_of_it(engine):
    result = execute(engine, "c++", {"name": "a.cc", "content": (
        "static_assert(__cplusplus == 201703L);\nint main() { oops; }")})
    assert result["run"] == result["compile"]
    assert (result["run"]["code"], result["run"]["status"]) == (1, "RE")
    assert re.findall(r"(\S+) error", result["run"]["stderr"]) == ["a.cc:2:14:"]


def test_the_compiler_has_its_own_limit(engine):
    result = execute(engine, "c", "int main(void) {}", compile_timeout=1)
    assert result["run"] == result["compile"] and result["compile"]["status"] == "TO"


BINARY = {"content": "AA==", "encoding": "base64"}


@pytest.mark.parametrize("fields, message", [
    ({"language": 1, "version": None}, "language is required as a string"),
    ({"version": None, "files": None}, "version is required as a string"),
    ({"language": "sh", "version": 5}, "version is required as a string"),
    ({"files": {}, "language": "none"}, "files is required as an array"),
    ({"files": [BINARY, {}], "language": "none"}, "files[1].content is required as a string"),
    ({"language": "Bash", "files": []}, "Bash-* runtime is unknown"),
    ({"language": "ruby"}, "ruby-* runtime is unknown"),
    ({"language": "python2"}, "python2-* runtime is unknown"),
    ({"language": "python", "version": "2.7.18"}, "python-2.7.18 runtime is unknown"),
    ({"files": [BINARY], "run_timeout": "1"}, "files must include at least one utf8 encoded file"),
    ({"files": []}, "files must include at least one utf8 encoded file"),
    ({"run_timeout": "1"}, "If specified, run_timeout must be a number"),
    ({"compile_cpu_time": -1}, "compile_cpu_time must be non-negative"),
    ({"run_memory_limit": -2}, "run_memory_limit must be non-negative"),
])
def test_piston_s_own_refusals_in_its_order(engine, fields, message):
    body = {"language": "bash", "version": "*", "files": [{"content": ":"}]} | fields
    assert refused(engine.post("/api/v2/execute", json=body), 400) == message


@pytest.mark.parametrize("file, fields, cause", [
    ({"name": "../a", "content": ""}, {}, "files[1].name"),
    ({"name": "file0.code", "content": ""}, {}, "given twice"),
    ({"content": "0g", "encoding": "hex"}, {}, "files[1].content is not valid hex"),
    ({"content": "*", "encoding": "base64"}, {}, "files[1].content is not valid base64"),
    ("", {"args": "a b"}, "args"), ("", {"args": ["\0"]}, "args[0]"), ("", {"stdin": []}, "stdin"),
])
def test_other_bad_requests_name_their_cause(engine, file, fields, cause):
    assert cause in refused(post(engine, "bash", ":", file, **fields), 400)


def test_bad_json_has_a_message(engine):
    assert "line 1" in refused(engine.post("/api/v2/execute", data="{"), 400)


def test_piston_client_runs_unchanged(engine):
    names, by_name, by_alias, unknown = run_npm_client("piston-client", """
        import piston from "piston-client";
        const client = piston({ server: process.env.CEE_URL });
        const patient = { runTimeout: 60000 };
        console.log(JSON.stringify([
          (await client.runtimes()).map((runtime) => runtime.language),
          await client.execute("javascript", "console.log(process.argv.slice(2))", patient),
          await client.execute("sh", "rev", { stdin: "olleh", args: [], ...patient }),
          await client.execute("klingon", "", { version: "1" }),
        ]));""", CEE_URL=engine.url)
    assert "javascript" in names and by_name["run"]["output"] == "[ '1', '2', '3' ]\n"
    assert (by_alias["language"], by_alias["run"]["stdout"]) == ("bash", "hello\n")
    assert unknown == {"message": "klingon-1 runtime is unknown"}


@pytest.mark.further_languages
@pytest.mark.parametrize("row", TABLE, ids=lambda row: f"{row['name']}-{row['runs_on'][-1]}")
def test_each_runtime_runs_a_file_without_a_name(start_engine, row):
    language = row["runs_on"][-1]
    require_language(language)
    engine = start_engine(languages=patient_languages(language), WARM_POOL_ENABLED=False,
                          API_PROCESSES=1, MAX_WORKERS=1)
    source = {
        "javascript": "console.log(42)", "erlang": '\nmain(_) -> io:format("42~n").',
        "java": "class Any { public static void main(String[] a) { System.out.println(42); } }",
    }.get(row["name"])
    starter, = (ROOT / "images" / language / "starter").iterdir()
    result = execute(engine, row["name"], source or starter.read_text())
    assert (result["run"]["code"], result["run"]["stderr"]) == (0, "") and result["run"]["stdout"]
    assert "compile" not in result or row["compiled"]
