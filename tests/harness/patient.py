"""Time limits that a busy machine meets, and a job that runs until a test ends it."""

from harness.engine import shipped_languages

SLEEPER = {"language": "python", "code": "import time\nprint('so far')\ntime.sleep(99)"}


def patient_languages(*ids):
    """Those named, or all. bench/languages.py checks the shipped limits."""
    return {name: entry | {"timeout_ms": 100000, "compile_timeout_ms": 150000}
            for name, entry in shipped_languages(*ids).items()}
