#!/usr/bin/env python3
"""
Reports pass@1 of generated Python functions, by running their tests through `cee batch`.

Usage: pass_at_1.py PROBLEMS.jsonl SAMPLES.jsonl RESULTS.jsonl

The files are in HumanEval's format, and may be gzipped. A problem has task_id, prompt, test and
entry_point; a sample has task_id and completion. Run it again to go on after an interruption.
"""

import collections
import gzip
import json
import subprocess
import sys
import tempfile
from typing import Any, Iterator

Json = dict[str, Any]

DEFAULTS = {"language": "python", "cpu_time_ms": 3000, "timeout_ms": 20000,
            "output_files": ["checked"]}


def read_lines(path: str, *fields: str) -> Iterator[Json]:
    opener: Any = gzip.open if path.endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                item = json.loads(line)
            except ValueError as error:
                sys.exit(f"{path}, line {number}: {error}")
            if not isinstance(item, dict) or not item.keys() >= set(fields):
                sys.exit(f"{path}, line {number}: it must be an object with {', '.join(fields)}")
            yield item


def program(problem: Json, completion: str) -> str:
    """It leaves a file after the last check, so that a sample which exits early does not pass."""
    return (f"{problem['prompt']}{completion}\n{problem['test']}\n"
            f"check({problem['entry_point']})\nopen('/app/checked', 'w').close()\n")


def run_samples(problems: dict[str, Json], samples_path: str, results_path: str) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as requests:
        for sample in read_lines(samples_path, "task_id", "completion"):
            if sample["task_id"] not in problems:
                sys.exit(f"{samples_path}: there is no problem {sample['task_id']}")
            code = program(problems[sample["task_id"]], sample["completion"])
            print(json.dumps({"label": sample["task_id"], "code": code}), file=requests)
        requests.flush()
        command = ["cee", "batch", requests.name, "--output", results_path,
                   "--defaults", json.dumps(DEFAULTS)]
        # A sample that could not be judged must not count as a failure.
        if status := subprocess.run(command).returncode:
            sys.exit(status)


def main(problems_path: str, samples_path: str, results_path: str) -> None:
    problems = {problem["task_id"]: problem for problem in
                read_lines(problems_path, "task_id", "prompt", "test", "entry_point")}
    run_samples(problems, samples_path, results_path)
    outcomes = collections.defaultdict(list)
    for result in read_lines(results_path):
        outcomes[result["label"]].append(result["verdict"] == "ok" and "checked" in result["files"])
    if not outcomes:
        sys.exit(f"{samples_path} has no samples")
    # Each problem weighs the same, however many samples it has.
    score = sum(sum(passed) / len(passed) for passed in outcomes.values()) / len(outcomes)
    print(f"pass@1: {score:.4f} over {len(outcomes)} of {len(problems)} problems")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
