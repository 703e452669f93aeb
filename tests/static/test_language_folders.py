"""Each language's folder, against its entry in languages.json and the manual."""

import json
import subprocess

import pytest

from harness.engine import ROOT, shipped_languages
from harness.language_checks import checks_of, differences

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
