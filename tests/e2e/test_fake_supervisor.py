"""A supervisor that lies costs the job that it serves, and nothing else."""

import base64
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

import harness.engine
from harness.engine import CEE, ROOT, Engine, shipped_languages
from harness.needs import require_stack

pytestmark = pytest.mark.backend

MAX_OUTPUT = 4096
HUGE = 2**64 - 1


def frame(kind, payload=b""):
    return kind.encode() + struct.pack(">I", len(payload)) + payload


def numbers(*values):
    return struct.pack(f">{len(values)}Q", *values)


def entry(path):
    return frame("e", numbers(0o100644, 0, len(path)) + path + numbers(0))


STARTED = frame("H", numbers(1)) + frame("B")
HONEST = STARTED + frame("O", b"fine") + frame("X", numbers(0, 0, 0, 1, 1, 1))

# What it does at the end, what it says, and what the record's error must mention.
LIES = {
    "oversized": ("w", STARTED + b"O\xff\xff\xff\xff", "too long"),
    "truncated": ("q", STARTED + frame("O", b"whole")[:-2], "ended before the program"),
    "endless output": ("r", STARTED + frame("O", b"x"), "past the cap"),
    "empty frames": ("w", STARTED + frame("O") * 1000, "empty"),
    "endless files": ("r", HONEST + entry(b"a") + frame("d", bytes(65536)) * 127
                      + frame("d", b"x"), "past the limits"),
    "too many files": ("w", HONEST + entry(b"a") * 300, "past the limits"),
    "unknown frames": ("r", STARTED + frame("?", b"x"), "out of place"),
    "a second start": ("w", STARTED + frame("B"), "out of place"),
    "another version": ("w", frame("H", numbers(2)), "greeting"),
    "an impossible signal": ("w", STARTED + frame("X", numbers(0, 999, 0, 1, 1, 1)), "malformed"),
    "a fault with escapes": ("w", frame("F", b"\x1b[2J\xff"), "[2J\\x"),
    "a long fault": ("w", frame("F", b"x" * 700 + b" the cause" + "€".encode() * 9000),
                     "the cause"),
}


@pytest.fixture(scope="module")
def fooled():
    """An engine whose program stands in a folder of its own, beside the fake."""
    require_stack()
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copy(CEE, folder / "cee")
        shutil.copy(CEE.with_name("cee-launcher"), folder)
        (folder / ".source-tree").symlink_to(ROOT)
        subprocess.run(["cc", "-static", "-o", folder / "cee-supervisor",
                        Path(__file__).with_name("fake_supervisor.c")], check=True)
        patch.setattr(harness.engine, "CEE", folder / "cee")
        engine = Engine(languages=shipped_languages("bash"), MAX_WORKERS=1, MAX_ATTEMPTS=1,
                        MAX_OUTPUT_BYTES=MAX_OUTPUT, WARM_POOL_ENABLED=False).__enter__()
        patch.undo()
        yield engine
        engine.close()


def act(engine, ending, speech, **fields):
    script = base64.b64encode(ending.encode() + speech).decode()
    return engine.run(language="bash", code=":", stdin={"base64": script}, **fields)


@pytest.mark.slow
def test_each_lie_costs_one_job(fooled):
    assert act(fooled, "w", HONEST)["stdout"] == "fine"
    before = {process.pid for process in fooled.processes("cee-slot")}
    for name, (ending, speech, cause) in LIES.items():
        result = act(fooled, ending, speech, output_files=["*"], timeout_ms=5000)
        assert result["verdict"] == "internal_error", name
        assert cause in fooled.record(result["id"])["error"], name
        assert len(result["stdout"]) <= MAX_OUTPUT

    assert act(fooled, "w", HONEST)["verdict"] == "ok"
    assert {process.pid for process in fooled.processes("cee-slot")} == before != set()


def test_the_time_limit_holds_without_the_supervisor(fooled):
    result = act(fooled, "w", STARTED + frame("O", b"so far"), timeout_ms=100)
    assert (result["verdict"], result["stdout"]) == ("timeout", "so far")


def test_figures_and_paths_are_not_believed(fooled):
    files = [entry(path) + frame("d", b"x") for path in (b"../up", b"/etc/x", b"ok", b"ok")]
    result = act(fooled, "w", STARTED + frame("X", numbers(0, 0, 0, HUGE, HUGE, HUGE))
                 + b"".join(files) + frame("N", numbers(0)), output_files=["*"])
    assert 0 < result["time_used"] < 60e9 and 0 < result["cpu_time_used"] < 60e9
    assert 0 < result["memory_used_bytes"] < 1 << 30
    assert (list(result["files"]), result["files_truncated"]) == (["ok"], True)
