"""What a test needs of the host. Without it, the test skips and says why."""

import functools
import json
import os
import shutil

import pytest

from harness.control import docker
from harness.engine import CEE, shipped_languages
from harness.images import image_id


def require_stack():
    if not CEE.exists():
        pytest.skip(f"{CEE} is not built")
    if os.geteuid() != 0:
        pytest.skip("the engine's tests run as root")


def require_gvisor():
    if "runsc" not in json.loads(docker("info", "--format={{json .Runtimes}}")):
        pytest.skip("Docker has no runsc runtime")


@functools.cache
def lacking(language):
    """The program, such as micromamba, for want of which this language has no image here."""
    entry = shipped_languages()[language]
    program = entry.get("requires")
    if program and not shutil.which(program) and not image_id(entry["image"]):
        return program
    return None


def require_language(language):
    if program := lacking(language):
        pytest.skip(f"{language} has no image, and building it needs {program}")
