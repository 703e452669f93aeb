"""
What an ordinary program takes for granted, in every language.

tests/languages/ID/ holds one program of several files, whose first argument picks what it does.
The checks are the tests of one job, so that each program is compiled once.
"""

import functools
from pathlib import Path

import pytest

from harness.engine import ROOT, shipped_languages
from harness.needs import require_language

pytestmark = pytest.mark.languages

LANGUAGES = shipped_languages()
PROGRAMS = Path(__file__).resolve().parents[1] / "languages"
each_language = pytest.mark.parametrize("language", LANGUAGES)

# Options of the interpreters themselves, and what a shell would expand.
ARGUMENTS = ["-h", "--version", "two words", "", "--", "$HOME *", "żółw", "@file", "-e"]
# R's evaluator has a stack of a fixed size, and Bash's calls slow down with their depth.
DEPTH = dict.fromkeys(LANGUAGES, 100_000) | {"r": 5000, "bash": 1000}
# These report a full heap before the sandbox's limit is reached.
OWN_OOM_MESSAGE = {"java": "OutOfMemoryError", "clojure": "OutOfMemoryError",
                   "dart": "Out of Memory"}


def program(language):
    folder = PROGRAMS / language
    return {str(path.relative_to(folder)): path.read_text()
            for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def starter(language):
    return (ROOT / "images" / language / "starter" / LANGUAGES[language]["filename"]).read_text()


def modes_job(language):
    tests = [
        {"args": ["echo"], "stdin": "żółw €\nplain\n"},
        {"args": ["devices"], "stdin": "through /dev\n"},
        {"args": ["args", *ARGUMENTS]},
        {"args": ["exit"]},
        {"args": ["raise"]},
        {"args": ["deep", str(DEPTH[language])]},
        {"args": ["usual"]},
        {"args": ["hog"]},
    ]
    return {"files": program(language),
            "tests": [test | {"name": test["args"][0]} for test in tests]}


def hello_job(language):
    return {"code": "\ufeff" + starter(language).replace("\n", "\r\n")}


def hang_job(language):
    return {"files": program(language), "args": ["hang"],
            "timeout_ms": LANGUAGES[language]["timeout_ms"] // 4}


def syntax_job(language):
    return {"code": starter(language) + "\n) unbalanced ]\n"}


@pytest.fixture(autouse=True)
def has_an_image(language):
    require_language(language)


@pytest.fixture(scope="module")
def result_of(request, engine):
    """A job's result. Those of all the selected languages are submitted together."""
    selected = {item.callspec.params.get("language") for item in request.session.items
                if item.module is request.module and hasattr(item, "callspec")}

    @functools.cache
    def submit(job):
        return {language: engine.post("/submit", json={"language": language} | job(language))
                for language in LANGUAGES if language in selected}

    @functools.cache
    def result(job, language):
        answer = submit(job)[language]
        assert answer.status_code == 202, answer.text
        return engine.result(answer.json()["id"])

    return result


@pytest.fixture
def mode(result_of, language):
    def find(name):
        result = result_of(modes_job, language)
        assert result["verdict"] not in ("compile_error", "internal_error"), result
        return next(test for test in result["tests"] if test["name"] == name)
    return find


def assert_printed(run, stdout):
    assert (run["stdout"], run["stderr"], run["verdict"]) == (stdout, "", "ok")


@pytest.mark.backend
@each_language
def test_hello_world_saved_with_crlf_and_a_byte_order_mark(result_of, language):
    assert_printed(result_of(hello_job, language), "Hello, world!\n")


@each_language
def test_stdin_to_stdout_across_files_in_non_ascii_text(mode):
    assert_printed(mode("echo"), "→ żółw € 6\n→ plain 5\n")


@each_language
def test_streams_open_through_dev(mode):
    assert_printed(mode("devices"), "through /dev\n")


@each_language
def test_arguments_arrive_as_sent(mode):
    assert_printed(mode("args"), "\n".join(ARGUMENTS) + "\n")


@each_language
def test_exit_code_and_output_larger_than_a_pipe(mode):
    run = mode("exit")
    assert (run["verdict"], run["exit_code"], run["stderr"]) == ("runtime_error", 3, "")
    assert run["stdout"].count("0123456789\n") == 20000


@each_language
def test_uncaught_error_goes_to_stderr_without_colour(mode):
    run = mode("raise")
    assert (run["verdict"], run["stdout"]) == ("runtime_error", "before\n")
    assert "boom" in run["stderr"] and "\x1b" not in run["stderr"]


@each_language
def test_deep_recursion(mode, language):
    assert_printed(mode("deep"), f"{DEPTH[language]}\n")


@each_language
def test_time_zones_maths_temporary_files_threads_and_usual_modules(mode):
    assert_printed(mode("usual"), "05:30 1.414 scratch\n")


@each_language
def test_out_of_memory(mode, language):
    run = mode("hog")
    if run["verdict"] == "runtime_error" and language in OWN_OOM_MESSAGE:
        assert OWN_OOM_MESSAGE[language] in run["stderr"]
    else:
        assert (run["verdict"], run["oom"]) == ("oom", True), run


@each_language
def test_timeout_keeps_what_was_printed(engine, result_of, language):
    result = result_of(hang_job, language)
    # On a busy machine the runtime may not have started within the short limit.
    for longer_ms in (10000, 40000):
        if not result["stdout"]:
            result = engine.run(language=language, **hang_job(language) | {"timeout_ms": longer_ms})
    assert (result["verdict"], result["stdout"]) == ("timeout", "before\n")


@each_language
def test_syntax_error_names_the_file(result_of, language):
    result = result_of(syntax_job, language)
    entry = LANGUAGES[language]
    assert result["verdict"] == ("compile_error" if entry["compile_command"] else "runtime_error")
    assert result["exit_code"] != 0 and "\x1b" not in result["stderr"]
    # Rscript names no file.
    assert (entry["filename"] if language != "r" else "unexpected ')'") in result["stderr"]
