"""Runs a model of the store once for each seed."""

from collections import Counter

from harness.store import Store


def run_seeds(model_class, redis, scripts=None, *, seeds, steps):
    """Returns how often each kind of event happened."""
    happened = Counter()
    for seed in seeds:
        redis.flushall()
        model = model_class(Store(redis, scripts), seed)
        try:
            model.run(steps)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}, call {len(model.calls)}, after "
                                 f"{model.calls[-5:]}: {error}") from error
        happened += model.happened
    return happened
