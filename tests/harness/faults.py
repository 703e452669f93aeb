"""Killing and freezing the parts of a cluster, as a seeded random generator picks them."""

import os
import time

import psutil

from harness.processes import frozen, kill, tree
from harness.wait import wait_for

SEED = int(os.environ.get("CEE_FAULT_SEED", 1))


def process_parts(rng, main, *others):
    """For each part, a function that picks processes of it."""
    def some(name):
        def found():
            return [process for engine in (main, *others) for process in engine.processes(name)
                    if process.status() != psutil.STATUS_ZOMBIE]
        return lambda: [rng.choice(wait_for(found, name))]

    return {
        "slot": some("cee-slot"),
        "launcher": some("cee-launcher"),
        "worker": lambda: tree(rng.choice([main, *others]), "worker"),
        "api": lambda: tree(main, "api")[rng.randrange(2):],
        "nginx": lambda: tree(main, "nginx"),
        "redis": lambda: tree(main, "redis"),
    }


def harm(part, how, seconds):
    """`part` picks processes, which the engine itself replaces, or is a server of the test's."""
    if callable(part) and how == "kill":
        kill(part())
        time.sleep(seconds / 4)
    elif callable(part):
        with frozen(part()):
            time.sleep(seconds)
    else:
        cause, cure = (part.kill, part.start) if how == "kill" else (part.freeze, part.thaw)
        cause()
        time.sleep(seconds)
        cure()
