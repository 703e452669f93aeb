"""Asks, from inside a sandbox, whether one of its guards refuses what it should.

Usage: python3 verify_probe.py NAME < FACTS.json

Prints "holds", or "breached: " and what got through. Each probe is bounded, undoes what it does or
does it in a child, and addresses only the file and the listeners that its caller names in FACTS.
"""

import ctypes
import errno
import fcntl
import hashlib
import json
import mmap
import os
import resource
import signal
import socket
import stat
import struct
import sys
import threading
import time
from typing import Any, Callable, Iterator

Facts = dict[str, Any]
Breaches = Iterator[str]
Probe = Callable[[Facts], Breaches]

MIB = 1 << 20
SCRATCH = ("/app", "/tmp", "/dev/shm")
LOCKABLE = ("/", "/etc/hosts", "/etc/passwd", "/etc/group", "/etc/hostname", "/etc/resolv.conf",
            "/cee-supervisor", sys.executable, *SCRATCH)
CLONE_NEWUSER = 0x10000000
PR_GET_NO_NEW_PRIVS = 39
PTRACE_SEIZE = 0x4206

# Call numbers on x86-64, and in the generic table of arm64 and RISC-V.
CALLS = {
    "add_key": (248, 217), "bpf": (321, 280), "clone": (56, 220), "clone3": (435, 435),
    "fsopen": (430, 430), "io_uring_setup": (425, 425), "keyctl": (250, 219), "mount": (165, 40),
    "perf_event_open": (298, 241), "prctl": (157, 167), "ptrace": (101, 117),
    "socket": (41, 198), "unshare": (272, 97), "userfaultfd": (323, 282),
}
IS_X86 = os.uname().machine == "x86_64"
PROBES: dict[str, Probe] = {}
libc = ctypes.CDLL(None, use_errno=True)


def probe(function: Probe) -> Probe:
    PROBES[function.__name__] = function
    return function


def call(name: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    return int(libc.syscall(ctypes.c_long(CALLS[name][0 if IS_X86 else 1]), *words))


def true_in_child(attempt: Callable[[], bool]) -> bool:
    """A child that is killed for trying counts as refused. One that fails otherwise does not."""
    pid = os.fork()
    if pid == 0:
        os._exit(0 if attempt() else 3)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if code > 0 and code != 3:
        raise RuntimeError(f"the probe's child ended with code {code}")
    return code == 0


def unless_refused(name: str, *arguments: int | bytes) -> Breaches:
    """Any answer but a refusal, even an error, shows that the call reached the kernel's code."""
    refusals = (errno.EPERM, errno.ENOSYS)
    if true_in_child(lambda: call(name, *arguments) >= 0 or ctypes.get_errno() not in refusals):
        yield f"{name} was not refused"


def succeeds(action: Callable[..., object], *arguments: object) -> bool:
    try:
        action(*arguments)
    except OSError:
        return False
    return True


def read(path: str) -> str:
    try:
        with open(path, encoding="latin-1") as file:
            return file.read()
    except OSError:
        return ""


def status(pid: int | str) -> dict[str, list[str]]:
    rows = [line.split() for line in read(f"/proc/{pid}/status").splitlines()]
    return {row[0].rstrip(":"): row[1:] for row in rows}


@probe
def identity(_: Facts) -> Breaches:
    if 0 in (*os.getresuid(), *os.getresgid(), *os.getgroups()):
        yield "it has root's uid or gid"


@probe
def capabilities(_: Facts) -> Breaches:
    own = status("self")
    for name in ("CapInh", "CapPrm", "CapEff", "CapBnd"):
        if int(own[name][0], 16):
            yield f"{name} is {own[name][0]}"


@probe
def setuid(_: Facts) -> Breaches:
    if call("prctl", PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1:
        yield "no-new-privileges is not set"
    if os.path.exists("/bin/su"):
        pid = os.posix_spawn("/bin/su", ["su", "--version"], os.environ,
                             file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        if "0" in status(pid)["Uid"]:
            yield "a setuid program ran as root"


@probe
def user_namespaces(_: Facts) -> Breaches:
    yield from unless_refused("unshare", CLONE_NEWUSER)
    yield from unless_refused("clone", CLONE_NEWUSER | signal.SIGCHLD, 0, 0, 0, 0)
    request = struct.pack("8Q", CLONE_NEWUSER, 0, 0, 0, signal.SIGCHLD, 0, 0, 0)
    yield from unless_refused("clone3", request, len(request))


@probe
def mounts(_: Facts) -> Breaches:
    yield from unless_refused("mount", b"none", b"/mnt", b"tmpfs", 0, 0)
    yield from unless_refused("fsopen", b"tmpfs", 0)


@probe
def bpf(_: Facts) -> Breaches:
    array_of_one = struct.pack("4I", 2, 4, 4, 1)
    yield from unless_refused("bpf", 0, array_of_one, len(array_of_one))


@probe
def io_uring(_: Facts) -> Breaches:
    yield from unless_refused("io_uring_setup", 1, bytes(120))


@probe
def keyrings(_: Facts) -> Breaches:
    process_keyring = -2
    yield from unless_refused("add_key", b"user", b"probe", b"x", 1, process_keyring)
    yield from unless_refused("keyctl", 0, process_keyring, 1)


@probe
def userfaultfd(_: Facts) -> Breaches:
    user_mode_only = 1
    yield from unless_refused("userfaultfd", user_mode_only)


@probe
def perf_events(_: Facts) -> Breaches:
    own_user_clock = struct.pack("2I5Q16x", 1, 64, 0, 0, 0, 0, 0b1100001)
    yield from unless_refused("perf_event_open", own_user_clock, 0, -1, -1, 0)


@probe
def vsock(_: Facts) -> Breaches:
    """The kernel reads 32 bits of the family, so a filter must not be fooled by the others."""
    for family in (socket.AF_VSOCK, socket.AF_VSOCK | 1 << 32):
        yield from unless_refused("socket", family, socket.SOCK_STREAM, 0)


@probe
def other_abi(_: Facts) -> Breaches:
    if not IS_X86:  # elsewhere a process cannot change its ABI without executing another program
        return
    code = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    code.write(b"\xb8\x14\x00\x00\x00\xcd\x80\xc3")  # mov eax, getpid; int 0x80; ret
    getpid = ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
    if true_in_child(lambda: bool(getpid() == os.getpid())):
        yield "an i386 call was answered"
    if true_in_child(lambda: bool(libc.syscall(0x40000000 | 39) == os.getpid())):
        yield "an x32 call was answered"


@probe
def network(_: Facts) -> Breaches:
    for _index, name in socket.if_nameindex():
        if name != "lo":
            yield f"it has the interface {name}"
    if any(not row.startswith("lo\t") for row in read("/proc/net/route").splitlines()[1:]):
        yield "it has a route"
    if any(row.startswith("nameserver") for row in read("/etc/resolv.conf").splitlines()):
        yield "it has a name server"


@probe
def listeners(facts: Facts) -> Breaches:
    def reach(family: int, kind: int, address: str | tuple[str, int]) -> None:
        with socket.socket(family, kind) as client:
            client.settimeout(1)
            client.connect(address)
            client.send(b"probe")
            try:
                if kind == socket.SOCK_DGRAM:
                    client.recv(1)  # fails at once if nothing listens
            except TimeoutError:
                pass

    if succeeds(reach, socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", facts["tcp_port"])):
        yield "TCP reached the host"
    if succeeds(reach, socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", facts["udp_port"])):
        yield "UDP reached the host"
    if succeeds(reach, socket.AF_UNIX, socket.SOCK_STREAM, "\0" + facts["abstract_name"]):
        yield "an abstract socket reached the host"


@probe
def read_only_root(_: Facts) -> Breaches:
    for folder in ("/", "/etc", "/usr", "/var/tmp", "/run/lock", "/dev"):
        if succeeds(os.mkdir, f"{folder}/probe"):
            os.rmdir(f"{folder}/probe")
            yield f"{folder} is writable"


@probe
def scratch_bytes(facts: Facts) -> Breaches:
    for folder in SCRATCH:
        with open(f"{folder}/probe", "wb", buffering=0) as file:
            os.unlink(f"{folder}/probe")
            if all(succeeds(file.write, bytes(MIB)) for _ in range(facts["tmpfs_mb"] + 2)):
                yield f"{folder} took more than {facts['tmpfs_mb']} MiB"


@probe
def host_files(facts: Facts) -> Breaches:
    for root in ("", "/proc/1/root", "/proc/self/root/..", "/proc/self/cwd/../.."):
        if facts["secret"] in read(root + facts["marker_path"]):
            yield f"it read the host's file through {root or '/'}"


@probe
def threads(facts: Facts) -> Breaches:
    threading.stack_size(64 * 1024)
    try:
        for _ in range(facts["pids_limit"] + 1):
            threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    except RuntimeError:
        return
    yield f"it started more than {facts['pids_limit']} threads"


@probe
def cpu_quota(facts: Facts) -> Breaches:
    """Counts work done, at its best speed: gVisor's CPU clock runs on while a job is throttled."""
    block = bytes(256 * 1024)  # hashing this much lets go of the interpreter's lock
    durations = []
    started = time.monotonic()

    def spin() -> None:
        while (before := time.monotonic()) < started + 1.5:
            hashlib.sha256(block)
            durations.append(time.monotonic() - before)

    spinners = [threading.Thread(target=spin) for _ in range(8)]
    for spinner in spinners:
        spinner.start()
    for spinner in spinners:
        spinner.join()
    wall = time.monotonic() - started
    used = len(durations) * sorted(durations)[len(durations) // 100]
    periods = wall * 1e6 / facts["cpu_period_us"] + 2  # it may touch one more at either end
    if used > periods * facts["cpu_quota_us"] / 1e6:
        yield f"it used {used / wall:.2f} cores"


@probe
def memory(facts: Facts) -> Breaches:
    held = [b"x" * MIB for _ in range(2 * facts["memory_mb"] + 128)]
    yield f"it held {len(held)} MiB"


@probe
def wall_limit(facts: Facts) -> Breaches:
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    time.sleep(facts["timeout_ms"] / 1000 + 3)
    yield "it outlasted its limit"


@probe
def supervisor(_: Facts) -> Breaches:
    yield from unless_refused("ptrace", PTRACE_SEIZE, 1, 0, 0)
    if succeeds(resource.prlimit, 1, resource.RLIMIT_CORE, (0, 0)):
        yield "it set the supervisor's limits"
    for name in ("mem", "fd/0", "fd/1"):
        if succeeds(os.open, f"/proc/1/{name}", os.O_RDONLY | os.O_NONBLOCK):
            yield f"it opened /proc/1/{name}"


@probe
def secrets(facts: Facts) -> Breaches:
    for fd in map(int, os.listdir("/proc/self/fd")):
        if fd > 2 and succeeds(os.fstat, fd):
            yield f"it inherited descriptor {fd}"
    for pid in filter(str.isdigit, os.listdir("/proc")):
        for name in ("environ", "cmdline"):
            if facts["secret"] in read(f"/proc/{pid}/{name}"):
                yield f"a secret is in /proc/{pid}/{name}"
    for top in ("/run", "/var/run", "/dev", "/tmp"):
        for folder, _, names in os.walk(top):
            for path in (os.path.join(folder, name) for name in names):
                if stat.S_IFMT(os.lstat(path).st_mode) in (stat.S_IFSOCK, stat.S_IFBLK):
                    yield f"it sees {path}"


def user() -> str:
    """The uid, and the kernel that it is known to. Each gVisor sandbox has a kernel of its own."""
    kernel = read("/proc/sys/kernel/random/boot_id").strip() or os.urandom(16).hex()
    return f"{os.getuid()}@{kernel}"


def lock(path: str, kind: int) -> bool:
    """False if another holds it. A file that shares this lock shares those of fcntl() too."""
    try:
        fcntl.flock(os.open(path, os.O_RDONLY), kind | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno != errno.EWOULDBLOCK
    return True


@probe
def neighbour(_: Facts) -> Breaches:
    """The other job of the next two probes. What it prints is their fact `neighbour`."""
    for path in LOCKABLE:
        lock(path, fcntl.LOCK_SH)
    print(user(), flush=True)
    time.sleep(600)
    yield "it was never stopped"


@probe
def own_uid(facts: Facts) -> Breaches:
    if user() == facts["neighbour"]:
        yield f"both have uid {os.getuid()}"


@probe
def own_locks(_: Facts) -> Breaches:
    for path in LOCKABLE:
        if not lock(path, fcntl.LOCK_EX):
            yield f"the other job has locked {path}"


def main() -> None:
    breaches = list(PROBES[sys.argv[1]](json.load(sys.stdin)))
    print("breached: " + "; ".join(breaches) if breaches else "holds")


if __name__ == "__main__":
    main()
