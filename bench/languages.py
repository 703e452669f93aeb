"""Hello world in every language, against its default limits."""

import statistics
from typing import Any

from engines import DOCKER, engine_for
from harness.engine import ROOT, Engine, shipped_languages
from programs import MIB
from report import Report, number


def hello(engine: Engine, language: str, filename: str) -> dict[str, Any]:
    code = (ROOT / "images" / language / "starter" / filename).read_text()
    result: dict[str, Any] = engine.run(language=language, code=code)
    assert result["stdout"] == "Hello, world!\n", result
    return result


def run(report: Report) -> None:
    rows, time_shares, memory_shares = [], {}, {}
    with engine_for(DOCKER, *shipped_languages(), WARM_POOL_ENABLED=False) as engine:
        for language, entry in shipped_languages().items():
            # The first run reads the image from disk.
            results = [hello(engine, language, entry["filename"])
                       for _ in range(1 + report.size(5, 1))][1:]
            run_ms = statistics.median(result["time_used"] / 1e6 for result in results)
            peak_mb = statistics.median(result["memory_used_bytes"] / MIB for result in results)
            time_shares[language] = run_ms / entry["timeout_ms"]
            memory_shares[language] = peak_mb / entry["memory_mb"]
            compiled = ""
            if entry["compile_command"]:
                compile_ms = statistics.median(
                    result["compile"]["time_used"] / 1e6 for result in results)
                time_shares[f"compiling {language}"] = compile_ms / entry["compile_timeout_ms"]
                compiled = number(compile_ms)
            rows.append((language, compiled, number(run_ms), number(peak_mb)))

    report.table("Hello world at the default limits, on Docker",
                 ("Language", "Compile, ms", "Run, ms", "Peak memory, MB"), rows)
    for limit, shares in (("time", time_shares), ("memory", memory_shares)):
        worst = max(shares, key=shares.__getitem__)
        report.target(f"Hello world's largest share of a {limit} limit ({worst})",
                      [shares[worst] * 100], at_most=50, unit="%")
