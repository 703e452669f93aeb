"""The faults of tests/e2e/launcher_faults.c."""

import os
import subprocess
from pathlib import Path

from harness.engine import ROOT


def launcher_fault(folder: Path, name: str) -> dict[str, str]:
    """Builds the library in `folder`, and returns the settings that turn one fault on."""
    library = folder / "launcher_faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, ROOT / "tests/e2e/launcher_faults.c"],
                   check=True)
    return {"LD_PRELOAD": str(library), name: "1",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
