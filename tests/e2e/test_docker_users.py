"""Under runc, each job has a uid and files of its own."""

import contextlib
import hashlib
import io
import json
import random
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness.control import Control, containers_of, docker
from harness.daemon import DockerDaemon
from harness.engine import ROOT, RUNC, cee, write_languages
from harness.hostile import limited_engine, start_live
from harness.images import bare_image, shell_language, unique_name
from harness.needs import require_stack
from harness.preload import launcher_fault
from harness.wait import wait_for

pytestmark = pytest.mark.slow

DOCKER = RUNC | dict(WARM_POOL_ENABLED=False)
NATIVE_UIDS = 1 << 20
# For an image that has nothing but a shell.
PRINT_UID = 'while read -r key uid _; do [ "$key" = Uid: ] && echo "$uid"; done </proc/self/status'
PRINT_PASSWD = 'while read -r line; do echo "$line"; done </etc/passwd'
LINGER = PRINT_UID + "; kill -STOP $$"

# Takes every kind of lock on each path, or lists those that another holds.
LOCKS = """
import fcntl, os, struct, sys, time
def span(kind, start):
    return struct.pack("hhqqi4x", kind, os.SEEK_SET, start, 1, 0)
for path in sys.argv[2:]:
    fd = os.open(path, os.O_RDONLY)
    if sys.argv[1] == "hold":
        fcntl.flock(fd, fcntl.LOCK_SH)
        fcntl.fcntl(fd, fcntl.F_SETLK, span(fcntl.F_RDLCK, 0))
        fcntl.fcntl(fd, fcntl.F_OFD_SETLK, span(fcntl.F_RDLCK, 1))
        continue
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(path, "flock")
    for start, name in enumerate(["fcntl", "ofd"]):
        found = fcntl.fcntl(fd, fcntl.F_OFD_GETLK, span(fcntl.F_WRLCK, start))
        if struct.unpack_from("h", found)[0] != fcntl.F_UNLCK:
            print(path, name)
if sys.argv[1] == "hold":
    print("held", flush=True)
    time.sleep(600)
"""
# Prints how many inotify instances it got, up to its first argument, and keeps them for its second.
WATCHERS = """
import ctypes, resource, sys, time
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
libc = ctypes.CDLL(None)
print(sum(libc.inotify_init() >= 0 for _ in range(int(sys.argv[1]))), flush=True)
time.sleep(int(sys.argv[2]))
"""


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with limited_engine(**RUNC) as running:
        yield running


@pytest.fixture(scope="module")
def control():
    with Control() as running:
        yield running


@pytest.fixture(scope="module")
def bare():
    require_stack()
    with bare_image() as image:
        yield image


@pytest.fixture(scope="module")
def same_draws(tmp_path_factory):
    return launcher_fault(tmp_path_factory.mktemp("faults"), "FAULT_SAME_DRAWS")


def with_files(folder, files):
    """A prefix for a command that sees these texts in place of the host's files."""
    mounts = ""
    for path, text in files.items():
        copy = folder / Path(path).name
        copy.write_text(text)
        mounts += f"mount --bind {copy} {path} && "
    return ["unshare", "--mount", "sh", "-c", mounts + 'exec "$@"', "sh"]


def with_accounts(folder, first):
    """Every second one of a hundred uids is an account's, starting with `first`."""
    added = "".join(f"u{uid}:x:{uid}:{uid}::/:/bin/sh\n" for uid in range(first, first + 100, 2))
    return with_files(folder, {"/etc/passwd": Path("/etc/passwd").read_text() + added})


def lingering_uid(engine):
    return int(start_live(engine, LINGER, language="shell")[1])


def test_a_job_cannot_use_up_anothers_allowance(engine, control):
    most = int(Path("/proc/sys/fs/inotify/max_user_instances").read_text())
    if most > 4000:
        pytest.skip("a job has too few descriptors to use up this host's inotify instances")
    greedy, got = start_live(engine, WATCHERS, str(most + 1), "600")
    assert int(got) == most
    assert engine.run(language="python", code=WATCHERS, args=["1", "0"])["stdout"] == "1\n"
    assert engine.delete(f"/jobs/{greedy}").status_code == 200  # so it was still running

    stranger = random.randrange(1950000000, 1951000000)
    control.start(WATCHERS, most + 1, 600, user=stranger).stdout.readline()
    assert control.run(WATCHERS, 1, 0, user=stranger) == "0\n"


def test_a_job_can_lock_no_file_of_anothers(engine, control):
    paths = ["/", "/etc/hosts", "/etc/passwd", "/etc/group", "/etc/hostname", "/etc/resolv.conf",
             "/usr/bin/env", "/dev/null", "/dev/urandom", "/proc/cpuinfo", "/sys/fs/cgroup"]
    holder, _ = start_live(engine, LOCKS, "hold", "/cee-supervisor", *paths)
    found = engine.run(language="python", code=LOCKS, args=["find", "/cee-supervisor", *paths])
    assert (found["verdict"], found["stdout"]) == ("ok", ""), found
    assert engine.delete(f"/jobs/{holder}").status_code == 200

    control.start(LOCKS, "hold", *paths).stdout.readline()
    assert control.run(LOCKS, "find", *paths).splitlines() == [
        f"{path} {kind}" for path in paths for kind in ("flock", "fcntl", "ofd")]


def test_verifys_probes_notice_a_shared_uid_and_a_shared_file(control):
    probe = (ROOT / "src/diagnose/verify_probe.py").read_text()
    with_facts = "import io, sys; sys.stdin = io.StringIO('{}'); exec(sys.argv.pop())"
    neighbour = control.start(with_facts, "neighbour", probe, user=7).stdout.readline().strip()
    facts = json.dumps({"neighbour": neighbour})
    assert control.run(probe, "own_uid", stdin=facts, user=7) == "breached: both have uid 7\n"
    assert "has locked /etc/hosts" in control.run(probe, "own_locks", stdin=facts, user=7)


def test_a_job_is_still_nobody(engine):
    code = """
import getpass, os, pwd
user = pwd.getpwuid(os.getuid())
print(user.pw_name, user.pw_dir, pwd.getpwnam(getpass.getuser()) == user, flush=True)
print(os.stat("/app").st_uid == os.getuid() != 65534, pwd.getpwnam("daemon").pw_uid, flush=True)
os.system("whoami; id -gn")
"""
    assert engine.run(language="python", code=code)["stdout"] == (
        "nobody /tmp True\nTrue 1\nnobody\nnogroup\n")


def test_any_image_keeps_its_accounts(bare, start_engine):
    """One has no /etc/passwd. The other's is behind links, and has its own name for 65534."""
    accounts = b"root:x:0:0::/root:/bin/sh\nguest:x:65534:65534:Guest:/home/guest:/bin/false\n"
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, target in ("etc/passwd", "../lib/passwd"), ("lib/passwd", "/accounts"):
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
        for name, content in ("accounts", accounts), ("owned", b"mine\n"):
            file = tarfile.TarInfo(name)
            file.size, file.mode, file.uid, file.gid = len(content), 0o440, 65534, 65534
            tar.addfile(file, io.BytesIO(content))
    linked = f"cee-{unique_name()}"
    base = docker("create", "--pull=never", bare, "sh").strip()
    docker("cp", "-", f"{base}:/", stdin=archive.getvalue())
    docker("commit", base, linked)
    docker("rm", base)
    try:
        engine = start_engine(
            languages={"bare": shell_language(bare), "linked": shell_language(linked)}, **DOCKER)
        for language, expected in (("bare", "nobody:x:65534:65534:nobody:/tmp:/bin/sh\n"),
                                   ("linked", accounts.decode())):
            said = engine.run(language=language, code=f"{PRINT_UID}; {PRINT_PASSWD}")["stdout"]
            uid, _, passwd = said.partition("\n")
            assert passwd == expected.replace("65534", uid, 1) != expected
        owned = engine.run(language="linked", code="read -r line </owned && echo $line")
        assert owned["stdout"] == "mine\n", owned
        engine.stop()
    finally:
        docker("rmi", "--force", linked)


def test_launchers_that_draw_the_same_uids_share_none(bare, same_draws, start_engine, tmp_path):
    base = random.randrange(1000000000, 1800000000)
    first = base + NATIVE_UIDS
    leftover = first + 1
    docker("create", "--pull=never", f"--name=cee-uid-{leftover}", bare, "sh")
    try:
        engines = [start_engine(languages={"shell": shell_language(bare)}, NATIVE_UID_BASE=base,
                                prefix=with_accounts(tmp_path, first), MAX_WORKERS=2,
                                **DOCKER | same_draws) for _ in range(2)]
        uids = {lingering_uid(engine) for engine in engines for _ in range(2)}
    finally:
        docker("rm", f"cee-uid-{leftover}")  # which fails if a launcher took it for its own
    assert len(uids) == 4 and uids <= set(range(leftover + 2, first + 100, 2))


def test_a_daemon_that_remaps_users(bare, same_draws, start_engine, tmp_path):
    first = random.randrange(1000000000, 1800000000)
    ranges = dict.fromkeys(["/etc/subuid", "/etc/subgid"], f"daemon:{first}:65536\n")
    with DockerDaemon(bare, config={"userns-remap": "daemon"},
                      prefix=with_files(tmp_path, ranges)) as daemon:
        engine = start_engine(languages={"shell": shell_language(bare)}, DOCKER_HOST=daemon.host,
                              prefix=with_accounts(tmp_path, first + 40000), MAX_WORKERS=2,
                              **DOCKER | same_draws)
        uids = {lingering_uid(engine) for _ in range(2)}
        assert len(uids) == 2 and uids <= set(range(40001, 40100, 2))
        engine.stop()

        (tmp_path / "mine").mkdir()
        (tmp_path / "mine/Dockerfile").write_text(f"FROM {bare}\nRUN echo built >/mark")
        engine.cee("images", "build", "--dir", tmp_path, "mine", LANGUAGES_CONFIG=write_languages(
            tmp_path, {"mine": shell_language("cee-mine:latest")}))
        assert "cee-mine" in daemon.docker("images").stdout


def test_jobs_wait_while_their_files_cannot_be_written(bare, start_engine):
    folder = Path(tempfile.mkdtemp(prefix="cee-"))

    def remove():
        with contextlib.suppress(OSError):
            folder.rmdir()
        return not folder.exists()

    try:
        engine = start_engine(languages={"shell": shell_language(bare)}, DOCKER_FILES_DIR=folder,
                              MAX_ATTEMPTS=1, **DOCKER)
        assert engine.run(language="shell", code="echo one")["stdout"] == "one\n"
        wait_for(remove, "the worker's own sandboxes to have started")
        job_id = engine.submit(language="shell", code="echo two")
        wait_for(lambda: "DOCKER_FILES_DIR" in engine.log(), engine.log)
        folder.mkdir()
        assert engine.result(job_id)["stdout"] == "two\n"
        engine.stop()
        assert not containers_of(engine) and not list(folder.iterdir())
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def test_a_dead_launchers_files_are_swept_and_no_link_is_followed(bare, tmp_path):
    state, files, other = (tmp_path / name for name in ("state", "files", "other"))
    instance = hashlib.sha256(str(state).encode()).hexdigest()[:16]
    dead, link = (files / f"cee-files.{instance}.1-0.{name}" for name in ("dead", "link"))
    foreign = files / f"cee-files.{'0' * 16}.1-0.other"
    for folder in dead, foreign, other:
        folder.mkdir(parents=True)
        (folder / "passwd").touch()
    link.symlink_to(other)
    cee("verify", LANGUAGES_CONFIG=write_languages(tmp_path, {"shell": shell_language(bare)}),
        CEE_STATE_DIR=state, DOCKER_FILES_DIR=files, **RUNC)
    assert set(files.iterdir()) == {link, foreign} and (other / "passwd").exists()
