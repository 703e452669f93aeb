"""Waiting for a state, with a deadline."""

import time
from typing import Callable, Optional, TypeVar, Union

T = TypeVar("T")


def wait_for(probe: Callable[[], Optional[T]], what: Union[str, Callable[[], str]] = "a condition",
             timeout: float = 60, interval: float = 0.05) -> T:
    """Returns the probe's first true value. `what` names it in the failure."""
    deadline = time.monotonic() + timeout
    while True:
        value = probe()
        if value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(interval)
