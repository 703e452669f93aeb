"""The shipped images: their versions, what they prepare for compilers, and compilers' limits."""

import re

import pytest

from harness.engine import Engine, cee, shipped_languages
from harness.images import table
from harness.language_choice import CORE_LANGUAGES
from harness.needs import require_language, require_stack
from harness.patient import patient_languages

pytestmark = pytest.mark.slow

ON_DOCKER = {"SANDBOX_BACKEND": "docker", "WARM_POOL_ENABLED": False}


@pytest.fixture(scope="module")
def checker():
    """An engine on which each job runs its language's health check."""
    require_stack()
    languages = {name: entry | {"compile_command": "", "run_command": entry["health_check_command"]}
                 for name, entry in patient_languages(*CORE_LANGUAGES).items()}
    with Engine(languages=languages, **ON_DOCKER) as running:
        yield running


@pytest.fixture(scope="module")
def shown(checker):
    return {entry["id"]: entry for entry in checker.get_json("/languages")}


@pytest.fixture(scope="module")
def listed():
    return table(cee("images", **ON_DOCKER).stdout)


@pytest.mark.languages
@pytest.mark.parametrize("language", CORE_LANGUAGES)
def test_the_version_is_the_toolchains_own(checker, shown, listed, language):
    require_language(language)
    version = shown[language]["version"]
    assert re.fullmatch(r"\d+(\.\d+)+", version) and shown[language]["available"]
    assert listed[language][:2] == ["ready", version]
    assert version in checker.run(language=language, code="unused")["stdout"]


@pytest.mark.languages
def test_verify_shows_the_same_versions(shown):
    assert table(cee("verify", "py", "c++", **ON_DOCKER).stdout) == {
        name: [entry["image"], "ok", shown[name]["version"]]
        for name, entry in shipped_languages("python", "cpp").items()}


@pytest.mark.languages
def test_compilers_use_what_the_image_prepared(start_engine):
    entries = patient_languages("cpp", "golang", "java", "clojure")
    entries["cpp"]["compile_command"] += " -H"
    entries["golang"]["compile_command"] += " -v"
    # With this, a JVM that cannot use its archive does not start.
    for name in ("java", "clojure"):
        entries[name]["env"] = {"JDK_JAVA_OPTIONS": "-XX:AOTMode=on"}
    engine = start_engine(languages=entries, **ON_DOCKER)
    cpp, go, java, clojure = map(engine.result, [
        engine.submit(language="cpp", code="#include <bits/stdc++.h>\nint main() {}"),
        engine.submit(language="go", code='package main\nimport _ "net/http"\nfunc main() {}'),
        engine.submit(language="java", code="void main() {}"),
        engine.submit(language="clojure", code="nil")])
    assert re.match(r"! \S+/stdc\+\+\.h\.gch\n", cpp["compile"]["stderr"])
    assert go["compile"]["stderr"] == "solution\n"
    assert (java["verdict"], clojure["verdict"]) == ("ok", "ok"), (java, clojure)


def test_a_runaway_compile_says_which_limit_it_hit(start_engine):
    entry = patient_languages("c")["c"]
    engine = start_engine(**ON_DOCKER, languages={
        "slow": entry | {"compile_timeout_ms": 1000, "aliases": []},
        "large": entry | {"compile_memory_mb": 64, "aliases": []}})
    slow = engine.run(language="slow", code=(
        "#if __INCLUDE_LEVEL__ < 60\n#include __FILE__\n#include __FILE__\n#endif\n"))
    large = engine.run(language="large", code='#include "/dev/zero"\n')
    assert slow["verdict"] == large["verdict"] == "compile_error"
    assert re.search(r"time limit.*1000 ms", slow["stderr"]), slow
    assert re.search(r"memory limit.*64 Mi?B", large["stderr"]), large


@pytest.mark.languages
def test_a_heavy_compile_is_outside_the_runs_limits(start_engine):
    engine = start_engine(languages=patient_languages("cpp"), **ON_DOCKER)
    result = engine.run(language="cpp", memory_mb=16, code=(
        "#include <bits/stdc++.h>\nint main() { std::cout << std::gcd(4, 6); }"))
    assert (result["verdict"], result["stdout"]) == ("ok", "2")
    assert result["memory_used_bytes"] < 16 << 20
    assert result["time_used"] < result["compile"]["time_used"]
