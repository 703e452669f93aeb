"""Paths that are deep or many end in a refusal or in the program's own verdict."""

import pytest

from harness.api import refusal
from harness.engine import GVISOR, Engine
from harness.needs import require_stack
from harness.patient import patient_languages

pytestmark = pytest.mark.backend

FOLDER_MB = 4
MAKER = """
import os, sys
way = sys.argv[1]
if way in ("deep", "long"):
    for name in ["d"] * 200 if way == "deep" else ["d" * 250] * 20:
        os.mkdir(name)
        os.chdir(name)
    open("last", "w").close()
elif way == "locked":
    os.mkdir("locked", 0)
elif way == "holes":
    for name in "ab":
        with open(name, "w") as file:
            file.truncate(3 << 20)
elif way in ("links", "full"):
    with open("large", "wb") as file:
        file.write(bytes(3 << 20))
    for number in range(9 if way == "links" else 0):
        os.link("large", f"link{number}")
elif way == "many":
    for number in range(16500):
        os.mknod(f"/tmp/{number}")
print(len(os.listdir(".")), len(os.listdir("/tmp")))
"""


@pytest.fixture(scope="module")
def engine():
    require_stack()
    languages = patient_languages("python", "bash")
    languages["bash"]["tmpfs_mb"] = 64
    with Engine(languages=languages, DOCKER_TMPFS_SIZE_MB=FOLDER_MB,
                WARM_POOL_ENABLED=False) as running:
        yield running


def deep_files(count, depth=125):
    return {f"{number:03}/" + "d/" * depth + "f": "" for number in range(count)}


def run(engine, ways, **fields):
    """Returns the tests of a job that has needed only one attempt."""
    tests = [{"args": [way]} if isinstance(way, str) else way for way in ways]
    result = engine.run(language="python", code=MAKER, tests=tests, **fields)
    record = engine.record(result["id"])
    assert result["verdict"] != "internal_error" and record["attempts"] == 1, record.get("error")
    return result["tests"]


@pytest.mark.parametrize("fields, cause", [
    ({"files": deep_files(256)}, "files and folders"),
    ({"files": deep_files(100), "tests": [{"files": deep_files(100)}]}, "files and folders"),
    ({"files": {"large": "x" * (FOLDER_MB << 20)}}, "do not fit"),
], ids=["files", "with a test's", "bytes"])
def test_files_that_cannot_fit_are_refused(engine, fields, cause):
    response = engine.post("/submit", json={"language": "python", "code": "1"} | fields)
    assert cause in refusal(response, 413, "too_large")


@pytest.mark.slow
def test_the_most_paths_that_are_accepted_cost_the_program_no_memory(engine):
    """Under gVisor, whose system calls are slow, it tries a part of them."""
    files = deep_files(16 if GVISOR else 128) | {"last/" + "d/" * 124 + "f": ""}
    result = engine.run(language="bash", code="set -- *; echo $#", files=files, tests=[{}, {}],
                        memory_mb=8, output_files=["000/**"])
    assert [(test["verdict"], test["stdout"]) for test in result["tests"]] == [
        ("ok", f"{len(files) + 1}\n")] * 2
    assert list(result["files"]) == list(deep_files(1))


@pytest.mark.parametrize("way, cause, fields", [
    ("deep", "nested", {}),
    ("deep", "compile_only", {"compile_only": ["**/last"]}),
    ("long", "too long", {}),
    ("locked", "may not be read", {}),
    ("holes", "do not fit", {}),
])
def test_a_folder_that_a_compiler_spoilt_fails_each_test_and_says_why(engine, way, cause, fields):
    for test in run(engine, ["look"] * 2, compile_command=f"python3 solution.py {way}", **fields):
        assert (test["verdict"], test["stdout"]) == ("runtime_error", "")
        assert cause in test["stderr"]


def test_hard_links_stay_one_file(engine):
    tests = run(engine, ["look"] * 2, compile_command="python3 solution.py links")
    assert [test["stdout"] for test in tests] == ["11 0\n"] * 2


def test_a_single_run_needs_no_copy_of_the_folder(engine):
    [test] = run(engine, ["look"], compile_command="python3 solution.py deep")
    assert (test["verdict"], test["stdout"]) == ("ok", "2 0\n")


def test_a_test_whose_files_find_no_room_fails_alone(engine):
    crowded, fine = run(engine, [{"args": ["look"], "files": {"in": "x" * (2 << 20)}}, "look"],
                        compile_command="python3 solution.py full")
    assert crowded["verdict"] == "runtime_error" and "do not fit" in crowded["stderr"]
    assert (fine["verdict"], fine["stdout"]) == ("ok", "2 0\n")


def test_files_that_are_out_of_reach_are_known_to_be_missing(engine):
    tests = run(engine, ["deep", "long", "locked", "look"], output_files=["**/last"])
    assert [test["files_truncated"] for test in tests] == [True, True, True, False]
    assert tests[-1]["stdout"] == "1 0\n"


@pytest.mark.slow
def test_the_tests_go_on_after_one_that_made_too_many_files(engine):
    """Only gVisor lets it make so many. A change of limits waits for the clean-up."""
    tests = run(engine, ["many", "look", "many", {"args": ["look"], "memory_mb": 100}])
    assert [test["verdict"] for test in tests] == ["ok" if GVISOR else "runtime_error", "ok"] * 2
    assert [test["stdout"] for test in tests[1::2]] == ["1 0\n"] * 2
