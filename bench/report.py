"""Tables of figures, and the targets that they are held against."""

import statistics
from typing import Iterable, Optional, Sequence


def number(value: float) -> str:
    if abs(value) >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def spread(values: Sequence[float]) -> str:
    """The median of the repeats, and their range."""
    middle = number(statistics.median(values))
    return middle if len(values) == 1 else f"{middle} ({number(min(values))}–{number(max(values))})"


def ratios(values: Sequence[float], baselines: Sequence[float]) -> list[float]:
    """Round by round, so that the machine's drift cancels out."""
    return [value / baseline for value, baseline in zip(values, baselines, strict=True)]


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


class Report:
    def __init__(self, quick: bool) -> None:
        self.quick = quick
        self.targets: list[Sequence[str]] = []

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        print(f"\n### {title}\n")
        for row in (header, ["---"] * len(header), *rows):
            print("| " + " | ".join(row) + " |", flush=True)

    def target(self, measure: str, values: Sequence[float], *, at_most: Optional[float] = None,
               at_least: Optional[float] = None, unit: str = "×") -> None:
        """Notes a target, which the median of the repeats meets or misses."""
        middle = statistics.median(values)
        holds = (at_most is None or middle <= at_most) and (at_least is None or middle >= at_least)
        bounds = " and ".join(f"{word} {bound:g}" for word, bound in
                              (("at least", at_least), ("at most", at_most)) if bound is not None)
        self.targets.append((measure, f"{spread(values)} {unit}", f"{bounds} {unit}",
                             "met" if holds else "**missed**"))

    def print_targets(self) -> None:
        self.table("Targets", ("Measure", "Measured", "Target", "Outcome"), self.targets)
