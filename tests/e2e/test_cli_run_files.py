"""Which files `cee run` sends, under which names, and which tests it finds."""

import json
import shutil

import pytest

from harness.cli_run import run

LIST_FILES = ("import pathlib\n"
              "print(*sorted(p for p in pathlib.Path().rglob('*') if p.is_file()))")


def rows(stdout):
    """The name and the verdict of each test in the table."""
    return [tuple(row.split()[:2]) for row in stdout.decode().splitlines()[1:-2]]


def pairs(*stems):
    """Tests that `cat` passes."""
    return {stem + ending: stem for stem in stems for ending in (".in", ".out")}


def test_one_file_needs_no_field_that_the_first_release_lacks(engine, folder):
    folder({"one.py": "print(1)"})
    result = json.loads(run(engine, "one.py", "--json")[1])
    assert engine.get_json(f"/jobs/{result['id']}/request") == {
        "language": "python", "code": "print(1)"}


def test_the_entry_file_keeps_its_name_among_others(engine, folder):
    folder({"app.py": "NAME = 'app'\nif __name__ == '__main__':\n import helper",
            "helper.py": "import app\nprint(app.NAME)"})
    assert run(engine, "app.py", "helper.py") == (0, b"app\n", b"")


@pytest.mark.parametrize("args, printed", [
    (["p/a.py", "p/sub/b.py", "--entry", "sub/b.py"], "sub/b.py"),
    (["p", "--entry", "./sub/b.py"], "sub/b.py"),
    (["p", "--entry", "p/sub/b.py"], "sub/b.py"),
    (["p/sub/b.py", "p"], "sub/b.py"),
    (["p/a.py", "--entry", "renamed.py"], "renamed.py"),
    (["p/sub"], "b.py"),
    (["p/a.py"], "solution.py"),
    (["p"], "Main.py"),
])
def test_the_entry_point_is_chosen(engine, folder, args, printed):
    source = "import os\nprint(os.path.relpath(__file__))"
    folder({"p/a.py": source, "p/sub/b.py": source, "p/Main.py": source,
            **{f"p/{n}.sh": "" for n in range(4)}})
    assert run(engine, *args) == (0, f"{printed}\n".encode(), b"")


def test_a_source_folder_is_sent_without_what_is_not_source(engine, folder, tmp_path):
    folder({"p/main.py": LIST_FILES, "p/lib/a.py": "", "p/.git/HEAD": "", "p/.env": "",
            "p/lib/__pycache__/a.pyc": "", "p/out/old.txt": "", "private.txt": ""})
    (tmp_path / "p/inside").symlink_to("lib/a.py")
    (tmp_path / "p/outside").symlink_to("../private.txt")
    (tmp_path / "p/lib/loop").symlink_to("..")
    assert run(engine, "p/", "--output-dir", "p/out") == (
        0, b"inside lib/a.py main.py\n", b"cee: outside was left out: it links to no file in p/\n")


def test_a_folder_beside_the_entry_file_keeps_its_name(engine, folder):
    folder({"app.py": LIST_FILES, "lib/a.py": "", "data/x/1.txt": "", ".env": ""})
    assert run(engine, "app.py", "lib", "data", ".env") == (
        0, b".env app.py data/x/1.txt lib/a.py\n", b"")


def test_a_source_folder_does_not_bring_the_answers_along(engine, folder):
    folder({"main.py": LIST_FILES, "t/1.in": "", "t/1.out": "main.py own",
            "t/1.files/own": "", "t/2.in": "", "t/2.out": "main.py"})
    for source in (".", "main.py"):
        code, stdout, _ = run(engine, source, "--tests", "t")
        assert (code, rows(stdout)) == (0, [("1", "ok"), ("2", "ok")])


@pytest.mark.parametrize("kind, name", [("zip", "p.zip"), ("gztar", "p.tar.gz")])
def test_an_archive_can_be_the_whole_program(engine, folder, kind, name):
    folder({"p/main.py": "import word\nprint(word.WORD)", "p/word.py": "WORD = 'packed'",
            "p/other.py": "print('other')", "word.py": "WORD = 'named'"})
    shutil.make_archive("p", kind, base_dir="p")
    assert run(engine, "--archive", name) == (0, b"packed\n", b"")
    assert run(engine, "--archive", name, "--entry", "other.py") == (0, b"other\n", b"")
    assert run(engine, "--archive", name, "word.py", "--entry", "main.py") == (0, b"named\n", b"")


def test_every_test_folder_is_used_in_natural_order(engine, folder):
    folder({"a.sh": "cat", **pairs("a/1", "b/1", "b/g10/1", "b/g2/10", "b/g2/9", "b/.git/1"),
            "b/g2/X.IN": "x", "b/g2/X.OUT": "x", "b/build/log.out": ""})
    code, stdout, _ = run(engine, "a.sh", "--tests", "b", "--tests", "./a/", "--tests", "b/g2")
    assert code == 0 and rows(stdout) == [
        (name, "ok") for name in ["b/1", "b/g2/9", "b/g2/10", "b/g2/X", "b/g10/1", "a/1"]]
    assert rows(run(engine, "a.sh", "--tests", "b/g10")[1]) == [("1", "ok")]


@pytest.mark.parametrize("stray, words", [
    ("t/deep/2.in", "t/deep/2.in has no t/deep/2.out"),
    ("t/deep/2.ans", "t/deep/2.ans has no t/deep/2.in"),
    ("t/2.files/data", "t/2.files/data has no t/2.in"),
])
def test_half_a_test_is_an_error_at_any_depth(engine, folder, stray, words):
    folder({"a.sh": "cat", **pairs("t/deep/1"), stray: ""})
    code, stdout, stderr = run(engine, "a.sh", "--tests", "t")
    assert (code, stdout) == (125, b"") and words in stderr.decode()


def test_each_tests_returned_files_are_saved_apart(engine, folder, tmp_path):
    folder({"a.sh": "tee copy", **pairs("t/1", "t/g/2")})
    assert run(engine, "a.sh", "--tests", "t", "--output-files", "copy")[0] == 0
    assert (tmp_path / "cee-output/1/copy").read_text() == "t/1"
    assert (tmp_path / "cee-output/g/2/copy").read_text() == "t/g/2"


def test_one_expected_output_is_a_test_that_reads_stdin(engine, folder):
    folder({"a.sh": "cat", "want.txt": "Yes\r\n"})
    args = ["a.sh", "--expected-output", "want.txt"]
    code, stdout, _ = run(engine, *args, stdin=b"Yes\n")
    assert (code, rows(stdout)) == (0, [("want.txt", "ok")])
    code, stdout, _ = run(engine, *args, stdin=b"YES\n")
    assert (code, rows(stdout)) == (1, [("want.txt", "wrong_answer")])
    assert run(engine, *args, "--ignore-case", stdin=b"YES\n")[0] == 0
