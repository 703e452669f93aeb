"""The bash completion."""

import subprocess

import pytest

from harness.engine import CEE, ROOT, environment


@pytest.mark.parametrize("line, expected", [
    ("ru", ["run"]),
    ("--config x de", ["dead-letters"]),
    ("run a.py --te", ["--tests"]),
    ("run --compare t", ["tokens"]),
    ("run --compare k", ["kattis"]),
    ("run --return-output f", ["failed"]),
    ("run --cpu", ["--cpu-time-ms"]),
    ("run --compile-arg --", []),
    ("run -l ja", ["javascript", "java"]),
    ("run --tests ", ["cases"]),
    ("run a", []),
    ("run a.py -- --te", []),
    ("keys limits t --max-", ["--max-queued", "--max-running", "--max-stored-mb",
                              "--max-blob-store-mb", "--max-timeout-ms", "--max-memory-mb"]),
    ("problem ve", ["verify"]),
    ("problem add --ti", ["--time-limit"]),
    ("judge -l rub", ["ruby"]),
    ("keys re", ["revoke"]),
    ("tables r", ["routes", "request-fields"]),
    ("tables script cla", ["claim"]),
    ("images build rub", ["ruby"]),
    ("images bu", ["build"]),
    ("images list rub", ["ruby"]),
    ("images build python rub", ["ruby"]),
    ("images pull all", ["all"]),
    ("images build --base m", ["mmdebstrap"]),
    ("nginx re", ["refresh", "remove"]),
])
def test_bash_completion(tmp_path, line, expected):
    (tmp_path / "a.py").touch()
    (tmp_path / "cases").mkdir()
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_cee "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
    done = subprocess.run(["bash", "-c", script, ROOT / "completions/cee", CEE, *line.split(" ")],
                          capture_output=True, text=True, check=True, env=environment(),
                          cwd=tmp_path)
    assert sorted(done.stdout.split()) == sorted(expected)
