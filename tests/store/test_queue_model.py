"""Random calls of the queue's scripts, against the model in queue_model.py."""

import functools

import pytest

from harness.store import shipped_scripts
from store.queue_model import QueueModel
from store.seeds import run_seeds

run_model = functools.partial(run_seeds, QueueModel, seeds=range(6), steps=100)


def test_the_queue_does_what_the_model_does(redis):
    happened = run_model(redis)
    assert happened.keys() >= {
        "ok", "timeout", "cancelled", "internal_error", "dead letter", "queued again", "recovered",
        "stale lease", "max_running", "memory left for others", "claim by small", "claim by medium",
        "claim by large"}


@pytest.mark.full
def test_many_more_seeds(redis):
    assert run_model(redis, seeds=range(100, 130), steps=300)["ok"]


@pytest.mark.slow
@pytest.mark.parametrize("right, wrong, broken", [
    ("job.lease == lease", "true", "renewed|finished|a stale lease"),
    ("lists_feature(worker.features, feature)", "worker.features", "the claimed job"),
    ("needed_memory_mb(job) > worker", "needed_memory_mb(job) > 2 * worker", "the claimed job"),
    ("running >= limit", "running > limit", "the claimed job"),
    ("job and running == 0", "job", "the claimed job"),
    ("call('ZADD', 'cee:turns', 'XX', digits(now), job.tenant)", "", "the claimed job"),
    ("job.tenant), job.created, job.id)", "job.tenant), digits(now), job.id)",
     "lane|the claimed job"),
    ("call('ZREM', 'cee:turns', tenant)", "", "the turns"),
    ("tally('cee:running', job.tenant, -1)", "", "the tallies"),
    ("call('ZREM', 'cee:index:status:running', job.id)", "", "the indexes"),
    ("charge(job, added)", "", "stored bytes"),
    ("change_holding(job.id, job.tenant, bytes)", "", "the tenants' bytes"),
    ("call('PUBLISH', 'result:' .. job.id, ending.result)", "", "ends once"),
    ("'status:failed', 'dead', ", "'status:failed', ", "nothing is left")])
def test_the_model_notices_a_broken_script(redis, right, wrong, broken):
    scripts = {name: text.replace(right, wrong) for name, text in shipped_scripts().items()}
    assert scripts != shipped_scripts(), "the scripts no longer have this text"
    with pytest.raises(AssertionError, match=rf"\]: ({broken})"):
        run_model(redis, scripts)
