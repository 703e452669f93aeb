"""The fixtures that load a release's samples."""

import uuid

import pytest

from harness.needs import require_stack
from harness.postgres import Postgres
from releases.samples import Samples

RELEASES = ["0be0a1b"]


@pytest.fixture(params=RELEASES)
def samples(request):
    return Samples(request.param)


@pytest.fixture
def released_redis(samples):
    with samples.redis() as server:
        yield server


@pytest.fixture(scope="module")
def postgres():
    require_stack()
    with Postgres() as server:
        yield server


@pytest.fixture
def released_history(samples, postgres):
    """The URL of a database with the release's tables and rows."""
    name = f"db{uuid.uuid4().hex}"
    postgres.query(f"CREATE DATABASE {name}")
    samples.load_history(postgres, postgres.url_of(name))
    return postgres.url_of(name)
