"""The order of the test files, and the fixtures that several files use."""

import contextlib

import pytest

from harness.engine import Engine
from harness.needs import require_stack
from harness.postgres import Postgres


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files run side by side, so the long ones start first and the short ones fill the gaps."""
    long_files = {item.path for item in items
                  if item.get_closest_marker("slow") or item.get_closest_marker("languages")}
    items.sort(key=lambda item: item.path not in long_files)


@pytest.fixture(scope="module")
def engine():
    """
    An open engine with the default limits, shared by a file's tests that do it no harm. No two
    files share one, since which file follows which differs from run to run.
    """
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


@pytest.fixture
def postgres():
    require_stack()
    with Postgres() as server:
        yield server


@pytest.fixture
def stack():
    with contextlib.ExitStack() as closing:
        yield closing


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Writes files into the current folder, which is an empty one."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return write
