"""A bare Redis, with no engine on it."""

import pytest

from harness.engine import CEE
from harness.redis_servers import RedisServer
from harness.store import Store


@pytest.fixture(scope="session")
def bare_redis():
    if not CEE.exists():
        pytest.skip(f"{CEE} is not built")
    with RedisServer() as server:
        yield server


@pytest.fixture
def redis(bare_redis):
    """A client of an empty Redis."""
    with bare_redis.client() as client:
        client.flushall()
        yield client


@pytest.fixture
def store(redis):
    """With one worker, which takes the language "c"."""
    store = Store(redis)
    store.heartbeat()
    return store
