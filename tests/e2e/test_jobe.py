"""Jobe's API: its outcomes, parameters, errors and file cache."""

import re

import pytest

from harness import jobe
from harness.api import OPERATOR_KEY, tenant
from harness.engine import Engine
from harness.jobe import BASE
from harness.needs import require_stack
from harness.patient import patient_languages

PATIENT = {"cputime": 30}


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("python", "c", "bash"), API_KEYS=OPERATOR_KEY,
                WORKER_MEMORY_MB=1500) as running:
        yield running


def python(client, source, parameters=(), **run_spec):
    return jobe.run(client, "python3", source, parameters=PATIENT | dict(parameters), **run_spec)


def c(client, body, **parameters):
    source = f"#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{ {body} }}"
    return jobe.run(client, "c", source, parameters=PATIENT | parameters)


def refusal(answer):
    assert answer.headers["Content-Type"] == "application/json"
    return answer.status_code, answer.json()


@pytest.mark.parametrize("base", [BASE, "/restapi"])
def test_only_languages_that_can_run_are_listed(engine, base):
    listed = dict(engine.get_json(f"{base}/languages/"))
    assert set(listed) == {"c", "python3"}
    assert re.fullmatch(r"3\.\d+\.\d+", listed["python3"])


def test_a_result_has_jobes_five_fields_and_is_a_job_of_the_engines(engine):
    result = python(engine, "print(repr(input()), __file__)", input=0)
    assert result == {"run_id": result["run_id"], "outcome": 15, "cmpinfo": "",
                      "stdout": "'0' /app/prog.py\n", "stderr": ""}
    assert engine.get_json(f"/jobs/{result['run_id']}")["api"] == "jobe"


@pytest.mark.parametrize("source, parameters, outcome, stdout, stderr", [
    ("print(1); exit(3)", {}, 15, "1\n", ""),
    ("", {}, 15, "", ""),
    ("import sys; sys.stderr.write('time limit exceeded')", {}, 12, "", "time limit exceeded"),
    ("import os; os.kill(os.getpid(), 11)", {}, 12, "", "Segmentation fault\n"),
    ("import sys; print(1); sys.stderr.write('2\\n')\nwhile 1: pass", {"cputime": "1"}, 13,
     None, ""),
    ("import os; os.write(2, b'1'); f = open('/dev/shm/a', 'wb'); g = open('a', 'wb')\n"
     "while 1: f.write(bytes(4096)); g.write(bytes(4096))",
     {"memorylimit": 48, "disklimit": -1}, 17, "", ""),
    (r"import os; os.write(1, b'\xc3\xa9\xff\x01\t\x7f\r\n')", {}, 15,
     "\\xc3\\xa9\\xff\\x01\t\\x7f\r\n", ""),
    (r"print('é\0')", {}, 15, "é\0\n", ""),
    ("print('é' * 2000)", {"streamsize": 0.000999}, 15, "é" * 511, ""),
], ids=["exit-code", "empty", "stderr", "signal", "time", "memory", "bytes", "text", "cut"])
def test_outcomes_of_a_run(engine, source, parameters, outcome, stdout, stderr):
    result = python(engine, source, parameters)
    assert (result["outcome"], result["cmpinfo"], result["stderr"]) == (outcome, "", stderr)
    assert stdout is None or result["stdout"] == stdout


def test_whatever_a_compiler_says_is_a_compile_error(engine):
    syntax = python(engine, "print(1)\nprint(", sourcefilename="__tester__.python3")
    assert (syntax["outcome"], syntax["stdout"], syntax["stderr"]) == (11, "", "")
    assert syntax["cmpinfo"].startswith('  File "__tester__.python3", line 2\n')
    warning = c(engine, 'int unused; puts("ran");', compileargs=["-Wall"])
    assert (warning["outcome"], warning["stdout"]) == (11, "")
    assert "warning: unused variable" in warning["cmpinfo"]


def test_an_overload_is_an_outcome(engine):
    overload = {"run_id": "", "outcome": 21, "cmpinfo": "", "stdout": "", "stderr": ""}
    assert python(engine, "!** TESTING OVERLOAD EXCEPTION **!") == overload
    hasty = tenant(engine, "hasty", "--rate-limit-rpm", 1)
    assert python(hasty, "")["outcome"] == 15
    assert overload in (python(hasty, ""), python(hasty, ""))


def test_memory_is_address_space_and_too_much_is_lowered(engine):
    ask = 'printf("%d", !malloc(2000u << 20));'
    assert c(engine, ask)["stdout"] == "1"
    assert c(engine, ask, memorylimit=500000)["stdout"] == "0"


def test_arguments_are_read_by_a_shell_in_the_sandbox(engine):
    result = python(engine, "import sys; print(sys.argv[1:], sys.flags.ignore_environment)",
                    {"runargs": ["lastname='O'\\''Neil' two", 3, "$PWD", "{entry}"],
                     "interpreterargs": []})
    assert result["stdout"] == """["lastname=O'Neil", 'two', '3', '/app', '{entry}'] 0\n"""


def test_the_source_is_kept_byte_for_byte(engine):
    source = "\ufeffprint(open('a b', 'rb').read()[:3], len(open('a b', 'rb').read()))\r\n"
    result = jobe.run(engine, "Python3", source, sourcefilename="a b", parameters=[])
    assert result["stdout"] == f"b'\\xef\\xbb\\xbf' {len(source.encode())}\n"


@pytest.mark.parametrize("run_spec, message", [
    ({"sourcecode": None, "language_id": None},
     "run_spec is missing the required attribute 'sourcecode'"),
    ({"language_id": None}, "run_spec is missing the required attribute 'language_id'"),
    ({"language_id": "python2"}, "Language 'python2' is not known"),
    ({"language_id": "octave"}, "Language 'octave' is not known"),
    ({"parameters": {"cputime": 121}},
     "cputime exceeds maximum allowed on this Jobe server (120 secs)"),
    ({"parameters": {"runargs": [[]]}}, "runargs must be a string, not an array"),
    ({"file_list": [["short", "a"]]}, 'Invalid file specifier: ["short","a"]'),
    ({"file_list": [["12345678", ".."]]}, 'Invalid file specifier: ["12345678",".."]'),
    *[({"sourcefilename": name}, "The sourcefilename for the run_spec is illegal")
      for name in ("a/b", ".a", "-a", "a;b", "a\nb", "a\0b", "a" * 300)],
])
def test_a_bad_run_spec_is_refused_in_jobes_words(engine, run_spec, message):
    body = {"run_spec": {"language_id": "c", "sourcecode": ""} | run_spec}
    assert refusal(engine.post(f"{BASE}/runs/", json=body)) == (400, message)


def test_other_refusals(engine):
    assert refusal(engine.post(f"{BASE}/runs", data="a=b")) == (400, "Non-JSON post data received")
    assert refusal(engine.post(f"{BASE}/runs", json={})) == (
        400, "No run_spec attribute found in post data")
    path = f"{BASE}/files/abcdefgh"
    assert refusal(engine.request("PUT", path, json={})) == (
        400, "put: missing file_contents parameter")
    assert refusal(engine.request("PUT", path, json={"file_contents": "a_b-"})) == (
        400, "put: contents of file abcdefgh are not valid base-64")
    assert engine.get(f"{BASE}/runresults/abc").status_code == 404
    assert engine.post(f"{BASE}/files", json={}).status_code == 404
    for key, message in ((None, "Missing API key"), ("wrong", "Unknown API key")):
        assert refusal(engine.with_key(key).get(f"{BASE}/languages")) == (403, message)
        assert refusal(jobe.put_file(engine.with_key(key), "abcdefgh", b"")) == (403, message)


def test_files_are_cached_for_each_tenant(engine):
    first, second = tenant(engine, "first"), tenant(engine, "second")
    show = "print(open('data.txt', 'rb').read()[:9])"

    def printed(client):
        answer = jobe.post_run(client, "python3", show, parameters=PATIENT,
                               file_list=[["sharedid", "data.txt", True]])
        return answer.json()["stdout"] if answer.ok else refusal(answer)

    def held(client):
        return client.request("HEAD", f"{BASE}/files/sharedid").status_code

    assert jobe.put_file(first, "sharedid", b"first\r\n\xff" * 100_000).status_code == 204
    assert (held(first), held(second)) == (204, 404)
    assert printed(second) == (404, "One or more of the specified files is missing/unavailable")
    assert jobe.put_file(second, "sharedid", b"").status_code == 204
    assert (printed(first), printed(second)) == ("b'first\\r\\n\\xfff'\n", "b''\n")
    assert jobe.put_file(first, "sharedid", b"new").status_code == 204
    assert printed(first) == "b'new'\n"


def test_a_key_among_the_parameters_is_not_stored(engine):
    result = python(engine, "print(2)", {"jobeapikey": "not-for-storage", "jobeserver": "moodle"})
    stored = engine.get(f"/jobs/{result['run_id']}/request").text
    assert "moodle" in stored and "not-for-storage" not in stored
