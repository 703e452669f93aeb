"""The README's examples print what it shows. An ellipsis stands for any text."""

import re
import subprocess

import pytest

from harness.engine import CEE, ROOT, environment

EXAMPLES = re.findall(r"```console\n\$ (.*)\n([^`]*)```", (ROOT / "README.md").read_text())


def test_there_are_examples():
    assert len(EXAMPLES) == 3


@pytest.mark.parametrize("command, shown", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example(engine, command, shown):
    command = command.replace("localhost:8080", engine.url).replace("build/cee", str(CEE))
    printed = subprocess.run(["sh", "-c", command], cwd=ROOT, capture_output=True, text=True,
                             env=environment(CEE_URL=engine.url), timeout=120).stdout
    pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("…")))
    assert re.fullmatch(pattern, " ".join(printed.split())), printed
