"""Each language's folder, against its entry in languages.json and the manual."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness.engine import ROOT, shipped_languages
from harness.language_checks import checks_of, differences
from harness.language_choice import CORE_LANGUAGES

LANGUAGES = shipped_languages()


def test_the_folders_with_a_starter_are_the_languages():
    assert {path.parent.name for path in ROOT.glob("images/*/starter")} == set(LANGUAGES)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_folder_is_whole(language):
    folder, entry = ROOT / "images" / language, LANGUAGES[language]
    assert entry["image"] == f"cee-{language}:latest" and (folder / "Dockerfile").exists()
    assert [path.name for path in (folder / "starter").iterdir()] == [entry["filename"]]
    assert "hello" in [check.name for check in checks_of(language)]
    about = json.loads((folder / "about.json").read_text())
    commands = entry.get("compile_command", "") + entry["run_command"]
    taken = {kind for kind in ("compile_args", "interpreter_args") if f"{{{kind}}}" in commands}
    assert about.keys() - {"several_files", "notes", "stack_mb"} == {"toolchain"} | taken


def test_the_tables_are_up_to_date():
    subprocess.run([ROOT / "scripts/language-tables", "--check"], check=True)


@pytest.mark.parametrize("expected, count", [
    ({"stdout": "ab", "stdout_contains": ["a", "b"], "stdout_lacks": "c", "stdout_matches": "^a",
      "tests": [{"verdict": "ok"}]}, 0),
    ({"stdout": "a"}, 1), ({"stdout_contains": ["a", "c", "d"]}, 2), ({"stdout_lacks": "a"}, 1),
    ({"stdout_matches": "^b"}, 1), ({"stdot_lacks": "c"}, 1), ({"signal": "SIGSEGV"}, 1),
    ({"tests": []}, 1), ({"tests": [{"verdict": "oom"}]}, 1),
])
def test_an_expectation_finds_each_difference(expected, count):
    result = {"stdout": "ab", "tests": [{"verdict": "ok", "name": "1"}]}
    assert len(list(differences(expected, result))) == count


def test_the_entries_that_require_micromamba_are_those_that_scripts_skip_without_it():
    script = '. scripts/lib/build.sh; for id; do ! needs_micromamba "$id" || echo "$id"; done'
    found = subprocess.check_output(["bash", "-c", script, "-", *LANGUAGES], cwd=ROOT, text=True)
    assert found.split() == [name for name, entry in LANGUAGES.items() if "requires" in entry]
    assert "dart" in found and not {"python", "c", "cpp", "javascript", "bash"} & {*found.split()}


def test_the_extensions_that_families_share_are_few():
    """Each of them gets a question from `cee run`."""
    families = {}
    for entry in LANGUAGES.values():
        for extension in entry.get("extensions", [Path(entry["filename"]).suffix]):
            families.setdefault(extension.lower(), set()).add(entry.get("family", entry["name"]))
    assert {name for name, sharing in families.items() if name and len(sharing) > 1} <= {
        ".m", ".pl"}


def test_a_core_language_is_the_default_for_its_files():
    for name in CORE_LANGUAGES:
        suffix = Path(LANGUAGES[name]["filename"]).suffix
        assert name == next(other for other, entry in LANGUAGES.items() if suffix in entry.get(
            "extensions", [Path(entry["filename"]).suffix]))


def test_a_language_has_changed_until_its_digest_is_recorded(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    def digests(*args):
        return subprocess.check_output([sys.executable, tool, *args], text=True).split()

    tool = write("scripts/lib/digests", (ROOT / "scripts/lib/language-digests").read_text())
    write("tests/core-languages.txt", "core\n")
    write("tests/passed-languages.txt", "")
    write("languages.json", '{"core": {}, "a1.2": {}, "b": {}}')
    wrapper = write("images/a1.2/run", "")
    assert digests("changed") == ["a1.2", "b"]
    digests("record", "b", *digests("show", "b"))
    for change in (lambda: write("images/a1.2/checks/x", ""), lambda: wrapper.write_text("x"),
                   lambda: wrapper.chmod(0o755),
                   lambda: write("languages.json", '{"b": {}, "a1.2": {"name": "A"}}')):
        digests("record", "a1.2", *digests("show", "a1.2"))
        write("images/a1.2/about.json", repr(change))
        assert digests("changed") == []
        change()
        assert digests("changed") == ["a1.2"]
