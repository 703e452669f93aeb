"""`cee verify`, which needs no running engine."""

import pytest

from harness.control import docker
from harness.engine import BACKEND, GVISOR, RUNC, cee, shipped_languages, write_languages
from harness.images import bare_image, shell_language, unique_name
from harness.needs import require_stack

PYTHON = shipped_languages("python")["python"]


@pytest.fixture
def verify(tmp_path):
    require_stack()

    def run(languages, *args, **settings):
        config = write_languages(tmp_path, languages)
        return cee("verify", *args, check=False, LANGUAGES_CONFIG=config,
                   CEE_STATE_DIR=tmp_path / "state", **settings)
    return run


def variant(**fields):
    return PYTHON | {"aliases": []} | fields


def rows(done):
    return {row[0]: row[1:] for row in (line.split(None, 3) for line in done.stdout.splitlines())}


@pytest.mark.backend
def test_it_reports_each_language_and_fails_if_one_does(verify):
    languages = {
        "python": PYTHON,
        "absent": variant(image="cee-absent:latest"),
        "ill": variant(health_check_command=r"printf 'no \033[2Jluck\n' >&2; exit 3"),
        "slow": variant(health_check_command="sleep 60", compile_timeout_ms=300),
    }
    done = verify(languages)
    table = rows(done)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "cee: 3 of 4 languages failed")
    assert table["python"][:2] == [PYTHON["image"], "ok"] and table["python"][2].startswith("3.")
    assert table["absent"][1] == "FAILED" and "cee images" in table["absent"][2]
    assert table["ill"][1:] == ["FAILED", "the health check failed: exit code 3: no ?[2Jluck"]
    assert table["slow"][1:] == ["FAILED", "the health check failed: it ran out of time"]

    done = verify(languages, "PY")
    assert (done.returncode, list(rows(done))) == (0, ["LANGUAGE", "python"])


def test_a_shipped_language_that_is_not_built_fails_only_if_it_is_named(verify, tmp_path):
    """With no root exported, none is built for the native backend."""
    roots = {"SANDBOX_BACKEND": "native", "NATIVE_ROOTFS_DIR": tmp_path / "roots"}
    done = verify({"python": PYTHON}, **roots)
    assert done.returncode == 1 and "no language is built" in done.stderr

    with bare_image() as image:
        languages = {"python": PYTHON, "bare": shell_language(image)}
        cee("images", "export", "bare", **roots,
            LANGUAGES_CONFIG=write_languages(tmp_path, languages))
    done = verify(languages, **roots)
    assert (done.returncode, list(rows(done))) == (0, ["LANGUAGE", "bare"]), done.stderr
    assert "not checked: python" in done.stderr
    assert verify(languages, "python", **roots).returncode == 1


@pytest.mark.parametrize("args, cause", [
    (["klingon"], "python"), (["--all"], "--all"), (["--containment", "py", "py"], "one language")])
def test_bad_arguments_are_named(verify, args, cause):
    done = verify({"python": PYTHON}, *args)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_it_says_when_docker_is_away(verify, tmp_path):
    done = verify({"python": PYTHON}, SANDBOX_BACKEND="docker", DOCKER_HOST=f"unix://{tmp_path}/no")
    assert done.returncode == 1 and "Docker" in done.stderr


@pytest.mark.containment
@pytest.mark.slow
def test_containment_holds_on_this_host(verify):
    done = verify(shipped_languages("bash", "python"), "--containment")
    heading, *lines = done.stdout.splitlines()
    assert done.returncode == 0, done.stdout + done.stderr
    assert ("runsc" if GVISOR else BACKEND) in heading.lower() and PYTHON["image"] in heading
    assert len(lines) > 20 and all(line.startswith("holds ") for line in lines)


@pytest.mark.slow
def test_containment_reports_what_does_not_hold(verify):
    image = unique_name()
    docker("build", "--network", "none", "--tag", image, "-", stdin=(
        f"FROM {PYTHON['image']}\nRUN mknod /run/disk b 0 1\n").encode())
    try:
        done = verify({"python": variant(image=image)}, "--containment", **RUNC)
    finally:
        docker("rmi", "--force", image)
    failed = [line for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert done.returncode == 1
    assert len(failed) == 1 and "it sees /run/disk" in failed[0]


def test_containment_needs_python(verify):
    done = verify(shipped_languages("bash"), "--containment")
    assert done.returncode == 1 and "python3" in done.stderr
