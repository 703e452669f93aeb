"""The fixtures that start engines."""

import contextlib

import pytest

from harness.engine import Engine
from harness.needs import require_stack


@pytest.fixture(scope="session")
def engine():
    """An open engine with the default limits, shared by the tests that do it no harm."""
    require_stack()
    with Engine(WARM_POOL_SIZE=4) as running:
        yield running


@pytest.fixture
def start_engine():
    """Starts an engine for this test alone: takes Engine's arguments, and `wait`."""
    require_stack()
    with contextlib.ExitStack() as stack:
        def start(wait=True, **options):
            started = Engine(**options)
            stack.callback(started.close)
            stack.callback(lambda: print(started.log()[-6000:]))
            return started.start(wait)
        yield start
