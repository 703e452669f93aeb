"""
What an ordinary program takes for granted, in every language.

harness/language_checks.py makes the checks from images/ID/checks/. A language's checks share as
few jobs as they can, and those are submitted together.
"""

import functools
import json

import pytest

from harness.engine import Engine
from harness.language_checks import checks_of, differences, settings_of
from harness.language_choice import chosen_languages
from harness.needs import require_language, require_stack
from harness.patient import patient_languages

pytestmark = pytest.mark.languages

LANGUAGES = chosen_languages()
WARNED_FIELDS = ("compile_args", "entry", "interpreter_args", "line_buffered")


@pytest.fixture(scope="module")
def engine():
    require_stack()
    builders = [by["language"] for name in LANGUAGES if (by := settings_of(name)["built_by"])]
    with Engine(languages=patient_languages(*LANGUAGES, *builders), WARM_POOL_ENABLED=False,
                COMPILE_CACHE_MB=256) as running:
        yield running


def submit(engine, language, job, runs):
    job = dict(job)
    if source := job.pop("built_by", None):
        built = engine.run(**source, run_command="cp .build/solution built", output_files=["built"])
        assert built["verdict"] == "ok", built
        job["files"] = {job["entry"]: built["files"]["built"]}
    return engine.submit(language=language, **job, **({"tests": runs} if runs else {}))


def read_result(engine, job_id):
    result, warnings = engine.result(job_id), " ".join(engine.record(job_id).get("warnings", []))
    warned = {"warned_of": [field for field in WARNED_FIELDS if field in warnings]}
    for part in (result, *(result.get("tests") or [])):
        part |= warned
    return result


def result_of_run(result, index):
    """The whole result if the job never came to its tests."""
    ran = result["verdict"] not in ("compile_error", "internal_error")
    return result["tests"][index] if ran else result


@pytest.fixture(scope="module")
def result_of(request, engine):
    selected = [item.callspec.params["check"] for item in request.session.items
                if item.module is request.module]

    def job_of(check):
        return (check.language, json.dumps(check.job), check.name if check.run is None else None)

    def sharing(check):
        return [other for other in selected
                if other.language == check.language and job_of(other) == job_of(check)]

    job_ids = {}
    read = functools.cache(functools.partial(read_result, engine))

    def start(check):
        if job_of(check) not in job_ids:
            runs = [other.run for other in sharing(check) if other.run is not None]
            job_ids[job_of(check)] = submit(engine, check.language, check.job, runs)
        return job_ids[job_of(check)]

    def result(check):
        job_id = start(check)
        for other in selected:
            if other.language == check.language:
                start(other)
        whole = read(job_id)
        return whole if check.run is None else result_of_run(whole, sharing(check).index(check))

    return result


@pytest.mark.parametrize("check", [
    pytest.param(check, id=f"{language}:{check.name}",
                 marks=[getattr(pytest.mark, mark) for mark in check.marks])
    for language in LANGUAGES for check in checks_of(language)])
def test_check(engine, result_of, check):
    require_language(check.language)
    result = result_of(check)
    # On a busy machine the runtime may not have started within the short limit.
    for longer_ms in (10000, 40000):
        if "timeout_ms" in (check.run or {}) and (result["verdict"], result["stdout"]) == (
                "timeout", ""):
            run = check.run | {"timeout_ms": longer_ms}
            result = result_of_run(
                read_result(engine, submit(engine, check.language, check.job, [run])), 0)
    if faults := list(differences(check.expect, result)):
        pytest.fail("\n".join([*faults, *(f"{field}: {str(result.get(field))[:1500]}" for field in (
            "verdict", "exit_code", "signal", "error", "stdout", "stderr"))]), pytrace=False)
