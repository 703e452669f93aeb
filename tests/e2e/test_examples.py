"""The example clients."""

import shutil
import subprocess

import pytest

from harness.engine import ROOT, environment

EXAMPLES = {
    "client.py": ("python3", "two squared: ok\nthree squared: wrong_answer\n1 of 2 passed\n"),
    "client.mjs": ("node", "3\n2\n1\nliftoff\nok, exit code 0\n"),
    "client.php": ("php", "Hello, PHP!\nok, exit code 0\n"),
}


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "examples").glob("client*")))
def test_an_example_runs_and_reports_a_refusal(engine, name):
    interpreter, expected = EXAMPLES[name]
    if not shutil.which(interpreter):
        pytest.skip(f"{interpreter} is not installed")

    def example(url):
        return subprocess.run([interpreter, ROOT / "examples" / name], env=environment(CEE_URL=url),
                              capture_output=True, text=True, timeout=180)
    done = example(engine.url)
    assert (done.returncode, done.stdout, done.stderr) == (0, expected, "")
    refused = example(f"{engine.url}/nowhere")
    assert refused.returncode == 1
    assert refused.stderr == engine.get("/nowhere").json()["error"] + "\n"
