"""`cee doctor` finds each fault that is planted, and gives a remedy."""

import os
import re

import pytest

from harness.certificates import new_authority
from harness.daemon import DockerDaemon
from harness.engine import cee, free_port, service_account, shipped_languages, write_languages
from harness.postgres import Postgres
from harness.wait import wait_for

USES_TLS = """SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
              WHERE application_name = 'cee'"""


def findings(done):
    """{check: [label]}, after checking that faults have remedies and set the exit code."""
    found = {}
    for label, check, remedy in re.findall(
            r"^(ok|skip|warn|FAIL) +(\w+) .*\n( +remedy: +\S)?", done.stdout, re.MULTILINE):
        assert bool(remedy) == (label in ("warn", "FAIL")), done.stdout
        found.setdefault(check, []).append(label)
    assert done.returncode == any("FAIL" in labels for labels in found.values()), done
    return found


def examine(engine, *args, **settings):
    done = engine.cee(*args, "doctor", check=False, **settings)
    print(done.stdout)
    return findings(done)


@pytest.mark.backend
def test_a_sound_engine_has_no_fault(engine):
    found = examine(engine)
    for check in ("settings", "cgroups", "images", "redis", "blobs", "sockets", "nginx", "job"):
        assert found[check] == ["ok"]
    assert not any("FAIL" in labels for labels in found.values())


def test_an_engine_that_is_down(tmp_path):
    found = findings(cee("doctor", check=False, CEE_STATE_DIR=tmp_path, PORT=free_port(),
                         DOCKER_HOST=f"unix://{tmp_path}/none", SANDBOX_BACKEND="docker"))
    for check in ("docker", "images", "redis", "sockets", "nginx"):
        assert "FAIL" in found[check]


def test_a_blob_folder_that_is_closed_to_the_user_or_that_no_worker_sees(engine):
    folder = engine.folder / "other blobs"
    assert examine(engine, BLOB_URL=folder)["blobs"] == ["warn"]
    folder.mkdir()
    assert examine(engine, BLOB_URL=folder)["blobs"] == ["FAIL"]
    os.chown(folder, service_account().pw_uid, -1)
    assert examine(engine, BLOB_URL=folder)["blobs"] == ["ok", "warn"]
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["cee-blob-store"]


def test_a_runtime_that_is_not_registered(engine):
    assert examine(engine, SANDBOX_BACKEND="docker", DOCKER_RUNTIME="nope")["docker"] == ["FAIL"]


def test_no_image(engine, tmp_path):
    languages = shipped_languages("bash")
    languages["bash"]["image"] = "cee-never-built:latest"
    config = write_languages(tmp_path, languages)
    assert examine(engine, LANGUAGES_CONFIG=config)["images"] == ["FAIL"]


def test_settings_that_others_can_read(engine, tmp_path):
    (tmp_path / "cee.conf").write_text("MAX_WORKERS=1\n")
    (tmp_path / "cee.conf").chmod(0o644)
    assert examine(engine, "--config", tmp_path / "cee.conf")["settings"] == ["FAIL"]


def test_a_forgetful_redis_open_sockets_and_no_worker(start_engine):
    engine = start_engine(APP_MODE="api")
    engine.redis("CONFIG", "SET", "appendonly", "no")
    engine.redis("CONFIG", "SET", "appendfsync", "everysec")
    (engine.state_dir / "redis.sock").chmod(0o666)
    (engine.state_dir / "stream.sock").chmod(0o666)
    found = examine(engine)
    assert found["redis"] == ["FAIL", "warn", "FAIL"]
    assert found["sockets"] == found["job"] == ["FAIL"]
    assert found["docker"] == ["skip"]


def test_a_job_that_goes_wrong(start_engine):
    languages = shipped_languages("bash")
    languages["bash"] |= {"run_command": "false", "proof_code": ""}
    assert examine(start_engine(languages=languages))["job"] == ["FAIL"]


def test_postgres_up_and_down(start_engine):
    with Postgres() as postgres:
        engine = start_engine(DATABASE_URL=postgres.url)
        wait_for(lambda: examine(engine)["postgres"] == ["ok"], "the tables")
        postgres.stop()
        assert examine(engine)["postgres"] == ["FAIL"]


@pytest.mark.slow
def test_a_daemon_that_answers_but_can_start_no_sandbox(engine, tmp_path):
    """Like a snap's, it does not see the host's folder in which the sandbox's files are."""
    hide = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs none {tmp_path} && exec "$@"', "sh"]
    with DockerDaemon("cee-bash:latest", prefix=hide) as daemon:
        found = examine(engine, SANDBOX_BACKEND="docker", DOCKER_HOST=daemon.host,
                        DOCKER_FILES_DIR=tmp_path)
    assert (found["docker"], found["images"], found["job"]) == (["ok"], ["FAIL"], ["ok"])


@pytest.mark.slow
def test_postgres_over_tls_from_a_home_that_is_closed_to_the_engine(start_engine, tmp_path):
    with Postgres() as postgres:
        authority = new_authority(postgres.folder, "authority")
        url = postgres.listen_with_tls(authority.issue("server", "IP:127.0.0.1"))
        verified = f"{url}?sslmode=verify-full&sslrootcert={authority.path}"
        tmp_path.chmod(0o700)
        for database_url in url, verified:
            engine = start_engine(DATABASE_URL=database_url, HOME=tmp_path)
            wait_for(lambda: postgres.query(USES_TLS) == [("t",)], engine.log)
            wait_for(lambda: examine(engine)["postgres"] == ["ok"], "the tables")
            engine.stop()
        assert examine(engine, DATABASE_URL=f"{url}?sslmode=disable")["postgres"] == ["warn"]
        authority.path.chmod(0o600)
        # With OpenSSL 3, libpq's message about a file that it may not read ends in unset bytes.
        (tmp_path / "known").write_text("interceptor_via_fun:PQconnectPoll\n")
        found = examine(engine, ASAN_OPTIONS=f"suppressions={tmp_path}/known")
        assert found["postgres"] == ["FAIL"]
