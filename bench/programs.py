"""The programs that are measured, and the toolchains that run them."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.engine import cee, shipped_languages

MIB = 1 << 20
ANSWER = b"42\n"
SOURCES = {
    "python": "print(6 * 7)\n",
    "bash": "echo $((6 * 7))\n",
    "cpp": '#include <cstdio>\nint main() { std::printf("%d\\n", 6 * 7); }\n',
    "java": "public class Solution {\n"
            "  public static void main(String[] args) { System.out.println(6 * 7); }\n}\n",
}


@dataclass
class Program:
    """It prints ANSWER. `root` and `env` are its image's, as the native backend has them."""

    language: str
    source: str
    entry: dict[str, Any]
    root: Path
    env: dict[str, str]

    @property
    def request(self) -> dict[str, Any]:
        return {"language": self.language, "code": self.source}

    @property
    def argv(self) -> list[str]:
        """Compiles and runs it in the current folder, with a shell only where one is needed."""
        compile_command, run_command = self.entry["compile_command"], self.entry["run_command"]
        if compile_command:
            return ["sh", "-c", f"{compile_command} && exec {run_command}"]
        return list(run_command.split())


def program(language: str) -> Program:
    entry = shipped_languages(language)[language]
    cee("images", "export", language)
    name = re.sub(r"[^A-Za-z0-9._-]", lambda found: f"+{ord(found[0]):02X}", entry["image"])
    folder = Path(os.environ.get("NATIVE_ROOTFS_DIR", "/var/lib/cee-rootfs")) / name
    manifest = json.loads((folder / "manifest.json").read_text())
    env = {"HOME": "/tmp", "CEE_MEMORY_MB": str(entry["memory_mb"])}
    env |= dict(item.split("=", 1) for item in manifest["env"])
    root = folder / manifest["id"].removeprefix("sha256:") / "root"
    return Program(language, SOURCES[language], entry, root, env)
