"""Jobs that run until a test ends them."""

from harness.engine import shipped_languages

SLEEPER = {"language": "python", "code": "import time\nprint('so far')\ntime.sleep(99)"}


def patient_languages():
    """For start_engine(languages=...): Python, with time enough for a slow machine to react."""
    return {"python": shipped_languages("python")["python"] | {"timeout_ms": 100_000}}


def kill_slots(engine):
    for slot in engine.processes("cee-slot"):
        slot.kill()
