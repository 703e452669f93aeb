"""Having a job meet an interpreter or compiler that was started before it."""

import time
import uuid
from typing import Any

import psutil

from harness.engine import Engine
from harness.wait import wait_for

HITS = "cee_warm_runtime_hits_total"
# No runtime waits under gVisor.
NO_GVISOR = {"DOCKER_RUNTIME": None}
# The workers report their counts each second.
COUNTED_WITHIN_S = 4


class Runtimes:
    """Start the engine with `languages`, whose processes have a variable to be known by."""

    def __init__(self, languages: dict[str, Any]) -> None:
        self.mark = uuid.uuid4().hex
        self.languages = {
            name: entry | {"env": entry.get("env", {}) | {"MARK": f"{self.mark} {name}"}}
            for name, entry in languages.items()}

    def waiting(self, language: str) -> list[psutil.Process]:
        stopped = [each for each in psutil.process_iter(["status"])
                   if each.info["status"] == psutil.STATUS_STOPPED]
        return [each for each in stopped if self.language_of(each) == language]

    def language_of(self, process: psutil.Process) -> str:
        try:
            return str(process.environ().get("MARK", "")).removeprefix(f"{self.mark} ")
        except psutil.Error:
            return ""

    def ask_for(self, engine: Engine, language: str) -> None:
        """One job is not yet demand."""
        for _ in range(2):
            engine.run(language=language, code=self.languages[language]["proof_code"])

    def wait(self, engine: Engine, language: str) -> list[psutil.Process]:
        found = wait_for(lambda: self.waiting(language), engine.log, 120)
        time.sleep(0.05)  # for the pool to hear of it
        return list(found)

    def run(self, engine: Engine, **request: Any) -> dict[str, Any]:
        """The result of a job that is counted as having met a runtime."""
        for _ in range(3):
            self.wait(engine, request["language"])
            before = engine.metrics()[HITS]
            result: dict[str, Any] = engine.run(**request)
            deadline = time.monotonic() + COUNTED_WITHIN_S
            while time.monotonic() < deadline:
                if engine.metrics()[HITS] > before:
                    return result
                time.sleep(0.1)
        raise AssertionError(f"no runtime took {request}")
