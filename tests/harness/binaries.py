"""The built programs and their object files, as binutils show them."""

import subprocess
from pathlib import Path
from typing import Any

from harness.engine import CEE, ROOT

BUILD = CEE.parent


def output(*command: Any) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def symbols(*files_and_options: Any) -> dict[str, str]:
    """Each symbol's name, without a version, and nm's letter for its kind."""
    rows = (line.split() for line in output("nm", "-P", *files_and_options).splitlines())
    return {row[0].partition("@")[0]: row[1] for row in rows if len(row) > 1}


def objects(folder: str = "") -> list[Path]:
    """Those of today's sources under src/FOLDER. A build folder also keeps those of moved files."""
    found = []
    for source in sorted((ROOT / "src" / folder).rglob("*.c")):
        place = BUILD / source.relative_to(ROOT).parent
        # Automake puts the program's name first if that program has flags of its own.
        built = [*place.glob(f"{source.stem}.o"), *place.glob(f"*-{source.stem}.o")]
        assert built, f"{source} has no object file in {place}"
        found += built
    return found
