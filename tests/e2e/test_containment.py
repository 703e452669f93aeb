"""
What a job may not reach. Each probe runs twice: as a job, where it must be refused, and in a
control container without that protection, where it must get through.
"""

import contextlib
import json
import select
import socket
import subprocess
import uuid

import pytest

from harness.control import Control
from harness.engine import ROOT, default_settings
from harness.hostile import (FIND_TRACES, LEAVE_TRACES, PIDS_LIMIT, PYTHON, TRACES,
                             limited_engine, start_live)
from harness.needs import require_stack
from harness.processes import new_mark
from harness.runtimes import NO_GVISOR, Runtimes
from harness.wait import wait_for

pytestmark = pytest.mark.containment

PROBE = (ROOT / "src" / "diagnose" / "verify_probe.py").read_text()
SECRET = uuid.uuid4().hex
STRANGER = 1950000000 + uuid.uuid4().int % 1000000  # a uid that owns nothing on the host


@pytest.fixture(scope="module")
def engine():
    require_stack()
    with limited_engine(API_KEYS=SECRET, SOME_HOST_VARIABLE=SECRET) as running:
        yield running


@pytest.fixture(scope="module")
def bait(tmp_path_factory):
    """A folder of the host's, with a marker file and a socket."""
    folder = tmp_path_factory.mktemp("bait")
    (folder / "marker").write_text(SECRET)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        yield folder


@pytest.fixture(scope="module")
def facts(bait):
    return {"secret": SECRET, "marker_path": str(bait / "marker"), "tmpfs_mb": 64,
            "pids_limit": PIDS_LIMIT}


@pytest.fixture(scope="module")
def control(bait):
    with Control("--cap-add=SYS_ADMIN", "--cap-add=SYS_PTRACE", "--dns=127.0.0.1",
                 f"--env=SOME_HOST_VARIABLE={SECRET}", f"--volume={bait}:{bait}:ro",
                 f"--volume={bait}:/run/bait:ro") as running:
        yield running


def as_job(engine, probe, facts):
    result = engine.run(language="python", code=PROBE, args=[probe], stdin=json.dumps(facts))
    assert result["verdict"] == "ok", result
    return result["stdout"]


def as_control(control, probe, facts, user=0):
    return control.run(PROBE, probe, stdin=json.dumps(facts), user=user)


def assert_breached(said, *ways):
    assert said.startswith("breached: ") and all(way in said for way in ways), said


BREACHES = {
    "identity": ["root's uid"],
    "capabilities": ["CapEff", "CapBnd"],
    "user_namespaces": ["unshare", "clone was", "clone3"],
    "mounts": ["mount", "fsopen"],
    "bpf": ["bpf"],
    "io_uring": ["io_uring_setup"],
    "keyrings": ["add_key", "keyctl"],
    "userfaultfd": ["userfaultfd"],
    "perf_events": ["perf_event_open"],
    "vsock": ["socket"],
    "other_abi": ["i386"],
    "read_only_root": ["/ is writable", "/var/tmp", "/dev"],
    "scratch_bytes": ["/app", "/tmp", "/dev/shm"],
    "host_files": ["the host's file"],
    "supervisor": ["ptrace", "limits", "/proc/1/mem", "/proc/1/fd/0"],
    "secrets": ["environ", "/run/bait/socket"],
    "threads": ["threads"],
}


@pytest.fixture(scope="module")
def answers(engine, facts):
    """One job runs them all, each as a test."""
    result = engine.run(language="python", code=PROBE, stdin=json.dumps(facts),
                        tests=[{"name": probe, "args": [probe]} for probe in BREACHES])
    return {test["name"]: test for test in result["tests"]}


@pytest.mark.parametrize("probe", BREACHES)
@pytest.mark.slow
def test_the_probe_is_refused(answers, control, facts, probe):
    answer = answers[probe]
    assert (answer["verdict"], answer["stdout"]) == ("ok", "holds\n"), answer
    said = as_control(control, probe, facts)
    if probe in ("other_abi", "io_uring") and said == "holds\n":
        pytest.skip(f"this kernel has no {probe}, so the control shows nothing")
    assert_breached(said, *BREACHES[probe])


@pytest.mark.slow
def test_the_probes_are_refused_in_an_interpreter_that_was_waiting(facts):
    runtimes = Runtimes({"python": PYTHON})
    with limited_engine(languages=runtimes.languages, SOME_HOST_VARIABLE=SECRET,
                        **NO_GVISOR) as engine:
        runtimes.ask_for(engine, "python")
        for probe in (*BREACHES, "setuid", "network"):
            result = runtimes.run(engine, language="python", code=PROBE, args=[probe],
                                  stdin=json.dumps(facts))
            assert (result["verdict"], result["stdout"]) == ("ok", "holds\n"), probe


def test_setuid_does_nothing(engine, control, facts):
    assert as_job(engine, "setuid", facts) == "holds\n"
    assert_breached(as_control(control, "setuid", facts, user=STRANGER), "ran as root")


@pytest.mark.slow
def test_the_cpu_quota_binds_all_threads(control):
    """A fifth of a core, so that the control can exceed it on a busy host too."""
    facts = {"cpu_quota_us": 20000, "cpu_period_us": 100000}
    with limited_engine(DOCKER_CPU_QUOTA=facts["cpu_quota_us"]) as engine:
        assert as_job(engine, "cpu_quota", facts) == "holds\n"
    wait_for(lambda: as_control(control, "cpu_quota", facts).startswith("breached"),
             "the control to get more than the quota from this host")


def test_only_loopback_exists(engine, control, facts):
    assert as_job(engine, "network", facts) == "holds\n"
    # Both ends of the link stay in the control's own namespace.
    pid = control.inspect()["State"]["Pid"]
    subprocess.run(
        ["nsenter", "--net", "--target", str(pid), "ip", "-batch", "-"],
        input="link add near type veth peer name far\nlink set near up\nlink set far up\n"
              "route add default dev near\n", text=True, check=True)
    assert_breached(as_control(control, "network", facts), "near", "route", "name server")


def test_listeners_outside_are_never_reached(engine):
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        abstract = stack.enter_context(socket.socket(socket.AF_UNIX))
        facts = {"tcp_port": tcp.getsockname()[1], "udp_port": udp.getsockname()[1],
                 "abstract_name": new_mark()}
        abstract.bind("\0" + facts["abstract_name"])
        abstract.listen()

        def reached():
            return len(select.select([tcp, udp, abstract], [], [], 0)[0])

        assert as_job(engine, "listeners", facts) == "holds\n"
        assert reached() == 0
        with Control(network="host") as control:
            assert_breached(as_control(control, "listeners", facts), "TCP", "UDP", "abstract")
        assert reached() == 3


def test_links_in_the_work_folder_lead_nowhere(engine, control, bait):
    code = f"""
import os
os.symlink("{bait}/marker", "file-link")
os.symlink("../../../../../../../..{bait}", "folder-link")
os.symlink("/proc/1/root{bait}/marker", "proc-link")
open("plain", "w").write("mine")
for path in ("file-link", "folder-link/marker", "proc-link"):
    print(open(path).read() if os.path.exists(path) else "nowhere")
"""
    result = engine.run(language="python", code=code, output_files=["*-link", "*/*", "plain"])
    assert result["stdout"] == "nowhere\n" * 3, result
    assert list(result["files"]) == ["plain"]
    assert control.run(code) == f"{SECRET}\n" * 3


def test_no_setting_is_in_the_environment(engine):
    result = engine.run(language="python", code="import os; print(*os.environ)")
    names = set(result["stdout"].split())
    assert "PATH" in names
    settings = set(default_settings())
    assert "API_KEYS" in settings
    assert not names & (settings | set(engine.settings))


def test_jobs_share_nothing_at_once_or_in_turn(engine, control):
    mark = new_mark()

    def find():
        result = engine.run(language="python", code=FIND_TRACES, args=[mark])
        assert result["verdict"] == "ok", result
        return result["stdout"]

    first, _ = start_live(engine, LEAVE_TRACES, mark)
    assert find() == ""
    assert engine.delete(f"/jobs/{first}").status_code == 200  # so it was still running
    engine.result(first)
    assert find() == ""

    control.start(LEAVE_TRACES, mark, user=STRANGER).stdout.readline()
    assert set(control.run(FIND_TRACES, mark, user=STRANGER).splitlines()) == set(TRACES)
