"""All the ways to run one program, side by side."""

import contextlib
from typing import Iterator, Sequence

from engines import backends, engine_for
from harness.engine import Engine
from programs import Program
from report import ratios, spread
from ways import Way, bare, bubblewrap, docker_cycle, through

BARE, BUBBLEWRAP, CYCLE = "Bare process", "bubblewrap", "Docker's plain cycle"
LANGUAGES = {"python": "Python", "cpp": "C++", "java": "Java"}

# By language, then by way: a figure for each round.
Figures = dict[str, dict[str, list[float]]]


@contextlib.contextmanager
def contenders(program: Program) -> Iterator[tuple[dict[str, Way], dict[str, Engine]]]:
    with contextlib.ExitStack() as stack:
        engines = {name: stack.enter_context(engine_for(name, program.language))
                   for name in backends()}
        ways = {BARE: bare(program), BUBBLEWRAP: bubblewrap(program), CYCLE: docker_cycle(program)}
        yield ways | {name: through(engine, program) for name, engine in engines.items()}, engines


def rows(figures: Figures) -> list[Sequence[str]]:
    return [(way, *(spread(figures[language][way]) for language in LANGUAGES))
            for way in figures["python"]]


def python_ratios(figures: Figures, way: str, baseline: str) -> list[float]:
    return ratios(figures["python"][way], figures["python"][baseline])
