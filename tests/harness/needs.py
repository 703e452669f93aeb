"""What a test needs of the host. Without it, the test skips and says why."""

import os

import pytest

from harness.engine import CEE


def require_stack():
    if not CEE.exists():
        pytest.skip(f"{CEE} is not built")
    if os.geteuid() != 0:
        pytest.skip("the engine's tests run as root")
