"""The programs that are measured, and the toolchains that run them."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence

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
    """`root` and `env` are its image's, as the native backend has them."""

    language: str
    source: str
    line_buffered: bool
    entry: dict[str, Any]
    root: Path
    env: dict[str, str]
    # Globs of the image's files that a bare run does not get.
    hidden: Sequence[str] = ()

    @property
    def request(self) -> dict[str, Any]:
        buffering = {} if self.line_buffered else {"line_buffered": False}
        return {"language": self.language, "code": self.source} | buffering

    def expand(self, command: str) -> str:
        """Fills in the placeholders of languages.json, as for a request without arguments."""
        command = re.sub(r" ?\{(compile|interpreter)_args\}", "", command)
        return command.replace("{entry}", self.entry["filename"])

    @property
    def compile_command(self) -> str:
        return self.expand(self.entry.get("compile_command", ""))

    @property
    def run_command(self) -> str:
        return self.expand(self.entry["run_command"])

    @property
    def argv(self) -> list[str]:
        """Compiles and runs it in the current folder, with a shell only where one is needed."""
        if self.compile_command:
            return ["sh", "-c", f"{self.compile_command} && exec {self.run_command}"]
        return self.run_command.split()


def program(language: str, source: Optional[str] = None, line_buffered: bool = True) -> Program:
    """Without a source, the one that prints ANSWER."""
    entry = shipped_languages(language)[language]
    cee("images", "export", language)
    name = re.sub(r"[^A-Za-z0-9._-]", lambda found: f"+{ord(found[0]):02X}", entry["image"])
    folder = Path(os.environ.get("NATIVE_ROOTFS_DIR", "/var/lib/cee-rootfs")) / name
    manifest = json.loads((folder / "manifest.json").read_text())
    env = {"HOME": "/tmp", "CEE_MEMORY_MB": str(entry["memory_mb"]), "CEE_ENTRY": entry["filename"],
           "CEE_LINE_BUFFERED": str(int(line_buffered))}
    env |= dict(item.split("=", 1) for item in manifest["env"])
    root = folder / manifest["id"].removeprefix("sha256:") / "root"
    return Program(language, source or SOURCES[language], line_buffered, entry, root, env)
