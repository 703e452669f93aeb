"""An engine that scripts/up starts."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator

from harness.client import Client
from harness.engine import ROOT, environment, free_port

# What apt and npm may need in order to reach their registries.
NETWORK = {name: value for name, value in os.environ.items()
           if any(part in name.upper() for part in ("PROXY", "CERT", "NPM_"))}


class Checkout(Client):
    def __init__(self, folder: Path, tree: Path, settings: dict[str, Any]) -> None:
        self.tree = tree
        self.state_dir = folder / "state"
        self.settings = NETWORK | {"PORT": free_port(), "CEE_STATE_DIR": self.state_dir,
                                   "RATE_LIMIT_RPM": 0} | settings
        super().__init__(f"http://127.0.0.1:{self.settings['PORT']}")

    def start(self, name: str, *args: str, **settings: Any) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self.tree / "scripts" / name, *args], env=environment(**self.settings | settings),
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def script(self, name: str, *args: str, code: int = 0, **settings: Any) -> str:
        process = self.start(name, *args, **settings)
        output = process.communicate(timeout=1800)[0]
        assert process.returncode == code, output
        return output


@contextlib.contextmanager
def checkout(tree: Path = ROOT, **settings: Any) -> Iterator[Checkout]:
    """With a port and a state folder of its own. Ends with scripts/down."""
    folder = Path(tempfile.mkdtemp(prefix="cee-"))
    folder.chmod(0o755)
    instance = Checkout(folder, tree, settings)
    try:
        yield instance
    finally:
        instance.script("down")
        shutil.rmtree(folder)
