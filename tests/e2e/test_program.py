"""What a request may say of its program: entry, commands, environment, files and streams."""

import base64

import pytest

from harness.engine import Engine
from harness.needs import require_stack
from harness.patient import patient_languages
from harness.processes import new_mark

HOSTILE_WORDS = ["a b", "$(echo run)", "`echo run`", "; echo run", "*", "'\"", "", "\n", "{entry}"]


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with Engine(languages=patient_languages("bash", "c", "python"), WARM_POOL_SIZE=3) as running:
        yield running


def printed(engine, **body):
    result = engine.run(**body)
    assert result["verdict"] == "ok", result
    return result["stdout"]


def warnings_of(engine, **body):
    return " ".join(engine.record(engine.submit(**body)).get("warnings", []))


@pytest.mark.backend
def test_the_entry_keeps_its_name(engine):
    files = {"app.py": "NAME = 'app'\nif __name__ == '__main__':\n    import helper",
             "helper.py": "import app\nprint(app.NAME)"}
    assert printed(engine, language="python", files=files, entry="app.py") == "app\n"
    assert printed(engine, language="python", entry="src/my tool.py",
                   code="print(__file__)").endswith("src/my tool.py\n")
    assert printed(engine, language="python", entry="-c.py", code="print(1)") == "1\n"


@pytest.mark.parametrize("name", ["main.py", "Main.py", "MAIN.PY"])
def test_a_file_called_main_is_the_entry(engine, name):
    files = {"helper.py": "ANSWER = 42", name: "import helper\nprint(helper.ANSWER)"}
    assert printed(engine, language="python", files=files) == "42\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_script_runs_with_any_line_end(engine, line_end):
    code = line_end.join(["#!/bin/bash", "# a comment", "echo one", "echo two", ""])
    assert printed(engine, language="bash", code=code) == "one\ntwo\n"


def test_compile_args_win_and_link(engine):
    code = """
        #include <resolv.h>
        #include <stdio.h>
        int main(void) {
            unsigned char bytes[] = {1, 2};
            printf("%ld %s %u\\n", __STDC_VERSION__, WORDS, ns_get16(bytes));
        }"""
    args = ["-std=gnu11", '-DWORDS="$(echo a)  b"', "-lresolv"]
    wanted = "201112 $(echo a)  b 258\n"
    assert printed(engine, language="c", code=code, compile_args=args) == wanted
    unlinked = engine.run(language="c", code=code, compile_args=args[:2])
    assert unlinked["verdict"] == "compile_error"


@pytest.mark.backend
def test_the_address_sanitizer_works(engine):
    code = """
        #include <stdlib.h>
        int main(int argc, char **argv) { volatile char *p = malloc(8); p[atoi(argv[1])] = 0; }"""
    result = engine.run(language="c", code=code, compile_args=["-fsanitize=address"],
                        tests=[{"args": ["7"]}, {"args": ["8"]}])
    clean, overflow = result["tests"]
    assert (clean["verdict"], clean["stderr"]) == ("ok", "")
    assert overflow["verdict"] == "runtime_error" and "heap-buffer-overflow" in overflow["stderr"]


@pytest.mark.backend
def test_no_shell_reads_an_array(engine):
    options = [f"-Xw{number}={word}" for number, word in enumerate(HOSTILE_WORDS)]
    code = "import sys\nprint(list(sys._xoptions.values()), sys.argv[1:], sys.flags.optimize)"
    assert printed(engine, language="python", code=code, interpreter_args=["-O", *options],
                   args=HOSTILE_WORDS) == f"{HOSTILE_WORDS} {HOSTILE_WORDS} 1\n"
    assert printed(engine, language="bash", code="x", compile_command="printf '<%s>' >seen",
                   compile_args=HOSTILE_WORDS, run_command="cat seen; printf '<%s>'",
                   args=HOSTILE_WORDS) == "".join(f"<{word}>" for word in HOSTILE_WORDS * 2)


@pytest.mark.backend
def test_a_makefile_builds_once_for_all_tests(engine):
    files = {"Makefile": "tool: one.o two.o\n\t$(CC) -o $@ $^\n",
             "one.c": "int two(void);\nint main(int argc, char **v) { return argc != two(); }",
             "two.c": "int two(void) { return 2; }"}
    result = engine.run(language="c", files=files, compile_command="make", run_command="./tool",
                        tests=[{"args": ["x"]}, {}])
    assert [test["verdict"] for test in result["tests"]] == ["ok", "runtime_error"]
    assert "-o tool" in result["compile"]["stdout"]


@pytest.mark.backend
def test_env_reaches_the_compiler_and_the_program_alone(engine):
    mark = new_mark()
    env = {"GREETING": f"$HOME {mark}\n=", "LD_PRELOAD": "", "PATH": "/usr/bin:/bin:/nowhere"}
    look = f'printf "%s|" "$GREETING" "$PATH"; grep -las {mark} /proc/1/environ; true'
    result = engine.run(language="bash", code=look, compile_command=look, env=env)
    assert result["stdout"] == result["compile"]["stdout"] == f"{env['GREETING']}|{env['PATH']}|"
    assert printed(engine, language="bash", code='echo "[$GREETING]"') == "[]\n"


@pytest.mark.backend
def test_compile_only_files_are_gone_before_the_program_runs(engine):
    files = {"grader/secret.h": "#define SECRET 7", "data.txt": "",
             "main.c": '#include <stdlib.h>\n#include "grader/secret.h"\nint main(void) {'
                       'system("grep -rl \'define SECRE[T] 7\' /app /tmp /scratch; echo *.txt");'
                       "return SECRET - 7; }"}
    job = {"language": "c", "files": files, "tests": [{}, {}]}
    hidden = engine.run(**job, compile_only=["grader/*"])
    assert [test["stdout"] for test in hidden["tests"]] == ["data.txt\n"] * 2
    assert "secret.h" in engine.run(**job)["stdout"]


@pytest.mark.backend
def test_merge_stderr_keeps_the_order(engine):
    code = "for n in {1..200}; do echo out $n; echo err $n >&2; done"
    result = engine.run(language="bash", code=code, merge_stderr=True)
    assert result["stdout"] == "".join(f"out {n}\nerr {n}\n" for n in range(1, 201))
    assert result["stderr"] == ""


@pytest.mark.backend
def test_a_test_s_files_are_its_own(engine):
    tests = [{"files": {"in.txt": "first", "extra/x": ""}}, {}, {"files": {"in.txt": "third"}}]
    result = engine.run(language="bash", code="cat in.txt >out.txt; [ ! -d extra ] || echo extra",
                        files={"in.txt": "the job's"}, output_files=["out.txt"], tests=tests)
    assert [test["stdout"] for test in result["tests"]] == ["extra\n", "", ""]
    assert [test["files"] for test in result["tests"]] == [
        {"out.txt": {"base64": base64.b64encode(text).decode()}}
        for text in (b"first", b"the job's", b"third")]


@pytest.mark.parametrize("which, kept", [("all", ["1\n", "2\n"]), ("FAILED", ["", "2\n"]),
                                         ("none", ["", ""])])
def test_return_output_chooses_what_comes_back(engine, which, kept):
    result = engine.run(language="bash", code='echo "$1"; echo "$1" >&2', return_output=which,
                        tests=[{"args": [n], "expected_stdout": "1"} for n in "12"])
    assert [test["verdict"] for test in result["tests"]] == ["ok", "wrong_answer"]
    assert [test["stdout"] for test in result["tests"]] == kept
    assert [test["stderr"] for test in result["tests"]] == kept
    assert result["stdout"] == kept[1]


@pytest.mark.parametrize("name", ["expected_stdout", "expected_output"])
def test_an_expected_output_is_judged_under_either_name(engine, name):
    job = {"language": "python", "code": "print(1)"}
    assert engine.run(**job, tests=[{name: "2"}])["verdict"] == "wrong_answer"
    assert engine.run(**job, **{name: "2"})["verdict"] == "wrong_answer"
    right = engine.run(**job, **{name: "1"})
    assert (right["verdict"], right["passed"], right["total"]) == ("ok", 1, 1)
    assert warnings_of(engine, **job, tests=[{name: "2"}]) == ""


@pytest.mark.parametrize("compare", ["lines", "exact", "tokens", "float"])
def test_ignore_case_applies_to_every_comparison(engine, compare):
    job = {"language": "bash", "code": "echo Yes 1", "compare": compare,
           "expected_stdout": "YES 1\n"}
    assert engine.run(**job)["verdict"] == "wrong_answer"
    assert engine.run(**job, ignore_case=True)["verdict"] == "ok"


def test_a_field_without_a_meaning_is_named(engine):
    assert "compile_args" in warnings_of(engine, language="python", code="1", compile_args=["-O"])
    assert "compile_only" in warnings_of(engine, language="python", code="1", compile_only=["*"])
    assert "interpreter_args" in warnings_of(engine, language="c", code="1", interpreter_args=["x"])
    assert "return_output" in warnings_of(engine, language="bash", code=":", return_output="none")
