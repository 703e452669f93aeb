"""Random calls of the scripts for blobs and problems, against the model in blob_model.py."""

import functools

import pytest

from harness.store import shipped_scripts
from store.blob_model import BlobModel
from store.seeds import run_seeds

run_model = functools.partial(run_seeds, BlobModel, seeds=range(5), steps=200)


def test_no_order_of_calls_removes_a_blob_in_use_or_leaves_one_behind(redis):
    assert run_model(redis).keys() >= {
        "stored", "held", "dropped", "abandoned", "mended", "quota_blobs", "deleted", "in_use",
        "expired", "replaced", "accepted", "missing_blobs", "problem_changed", "retried"}


@pytest.mark.full
def test_many_more_seeds(redis):
    assert run_model(redis, seeds=range(100, 160), steps=300)["stored"]


@pytest.mark.full
@pytest.mark.parametrize("right, wrong, broken", [
    ("call('ZREM', store_key(pins.store, 'unused'), name)", "", "a blob in use"),
    ("call('HINCRBY', pins.problem, 'pins', 1)", "", "a blob in use|the deletion"),
    ("offer.pins = read_hash('cee:pins:' .. offer.letter_id) or offer.pins", "",
     "a blob in use|the deletion"),
    ("if blob.object == object then", "if false then", "the upload's end"),
    ("number_at('cee:deleted_versions', tenant)) + 1", "0) + 1", "a version is used once"),
    ("\t\t\tunpin_job(id)\n\t\t\tunindex", "unindex", "every object|nothing is left")])
def test_the_model_notices_a_broken_script(redis, right, wrong, broken):
    scripts = {name: text.replace(right, wrong) for name, text in shipped_scripts().items()}
    assert scripts != shipped_scripts(), "the scripts no longer have this text"
    with pytest.raises(AssertionError, match=rf"\]: ({broken})"):
        run_model(redis, scripts)
