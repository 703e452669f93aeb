"""Python programs that press against the sandbox's limits. Each one ends even without them."""

import contextlib
import os
from typing import Any

from harness.engine import Engine, shipped_languages

PIDS_LIMIT = 48
FLOOD = 2 * PIDS_LIMIT
SMALL_MEMORY_MB = 24
PYTHON = shipped_languages("python")["python"] | {"timeout_ms": 60000, "memory_mb": 256}


def limited_engine(**settings: Any) -> Engine:
    """Python alone, with time to spare, and a pid limit that is quick to reach."""
    defaults = {"DOCKER_PIDS_LIMIT": PIDS_LIMIT, "MAX_WORKERS": 4, "WARM_POOL_SIZE": 2,
                "languages": {"python": PYTHON}}
    return Engine(**(defaults | settings))


def start_live(engine: Engine, code: str, *args: str, language: str = "python") -> tuple[str, str]:
    """Returns the job's id and its first line, once it has printed one."""
    job_id = engine.submit(language=language, code=code, args=args, live=True)
    text = ""
    with contextlib.closing(engine.events(job_id)) as events:
        for event in events:
            text += event.data["text"] if event.name == "stdout" else ""
            if "\n" in text:
                return job_id, text.partition("\n")[0]
    raise AssertionError(f"it ended without a line: {engine.result(job_id)}")


# These print how many they started, and wait.
FLOODS = {
    "forks": f"""
import os, sys, time
started = 0
try:
    while started < {FLOOD}:
        os.posix_spawn("/bin/sleep", [sys.argv[1], "60"], {{}})
        started += 1
except OSError:
    pass
print(started, flush=True)
time.sleep(60)
""",
    "threads": f"""
import threading, time
threading.stack_size(1 << 16)
started = 0
try:
    while started < {FLOOD}:
        threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
        started += 1
except RuntimeError:
    pass
print(started, flush=True)
time.sleep(60)
""",
}

# These print "held" if they get to hold several times SMALL_MEMORY_MB.
MEMORY_HOGS = {name: "MIB = 1 << 20" + code + "print('held')" for name, code in {
    "heap": """
held = [b"x" * MIB for _ in range(160)]
""",
    "tmpfs": """
import os
files = [open(f"{folder}/hog", "wb", 0) for folder in ("/app", "/tmp", "/dev/shm")]
for file in files:
    os.unlink(file.name)
    for _ in range(50):
        file.write(bytes(MIB))
""",
    "memfd": """
import os
fd = os.memfd_create("hog")
for _ in range(160):
    os.write(fd, bytes(MIB))
""",
    "system_v": """
import ctypes
libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
for _ in range(40):
    address = ctypes.c_void_p(libc.shmat(libc.shmget(0, 4 * MIB, 0o600), None, 0))
    ctypes.memset(address, 1, 4 * MIB)
    libc.shmdt(address)
""",
    # Linux gives one user 64 MiB of full-sized pipes.
    "pipes": """
import os, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
held = 0
while held < 60 * MIB:
    reader, writer = os.pipe2(os.O_NONBLOCK)
    held += os.write(writer, bytes(1 << 16))
    os.close(writer)
""",
}.items()}

MANY_FILES = """
import os, sys
for folder in sys.argv[2:]:
    made = 0
    try:
        while made < int(sys.argv[1]):
            os.close(os.open(f"{folder}/{made}", os.O_CREAT, 0o600))
            made += 1
    except OSError as error:
        print(error.strerror)
    else:
        print("made them all")
"""

OUTPUT_FLOOD = """
import sys
for _ in range(int(sys.argv[1])):
    sys.stdout.buffer.write(b"o" * (1 << 20))
    sys.stderr.buffer.write(b"e" * (1 << 20))
"""

# Asks for core dumps, lets a child crash, and says what the kernel made of that.
CRASH = """
import os, resource, signal, tempfile
os.chdir(tempfile.mkdtemp())
for limit in (resource.getrlimit(resource.RLIMIT_CORE)[1], 64 << 20):
    try:
        resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))
    except (OSError, ValueError):
        pass
if os.fork() == 0:
    os.abort()
status = os.wait()[1]
print(signal.Signals(os.WTERMSIG(status)).name, f"dumped={os.WCOREDUMP(status)}",
      f"files={len(os.listdir())}")
"""

# These print "hanging", and would then stay for two minutes.
_HANG = "import os, signal, time\nprint('hanging', flush=True)%stime.sleep(120)"
HANGS = {name: _HANG % code for name, code in {
    "ignores_signals": """
for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
    signal.signal(number, signal.SIG_IGN)
""",
    "sends_signals": f"""
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
assert os.readlink("/proc/self/ns/pid") != "{os.readlink('/proc/self/ns/pid')}", "not on the host"
for number in (signal.SIGSTOP, signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL):
    for target in (1, -1):
        try:
            os.kill(target, number)
        except OSError:
            pass
""",
    "stops_itself": """
os.kill(os.getpid(), signal.SIGSTOP)
""",
    "daemonises": """
if os.fork() == 0:
    os.setsid()
    if os.fork():
        os._exit(0)
""",
    "closes_streams": """
os.closerange(0, 3)
""",
}.items()}

# What one job leaves about, and what the other can find of it. Both take a mark.
TRACES = ["file in /app", "file in /tmp", "file in /dev/shm", "shared memory", "semaphore",
          "message queue", "POSIX queue", "key", "process", "abstract socket", "port", "file lock"]
_SHARED = """
import ctypes, fcntl, os, socket, sys, time
libc = ctypes.CDLL(None)
mark = sys.argv[1]
key = int(mark[-7:], 16) + 1
add_key, keyctl = (248, 250) if os.uname().machine == "x86_64" else (217, 219)
user_keyring = ctypes.c_long(-4)
def bind(family, address):
    held = socket.socket(family)
    held.bind(address)
    return held
def lock():
    held = open("/usr/bin/env")
    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return held
claims = {"abstract socket": lambda: bind(socket.AF_UNIX, "\\0" + mark), "file lock": lock,
          "port": lambda: bind(socket.AF_INET, ("127.0.0.1", 4000))}
"""
LEAVE_TRACES = _SHARED + """
for folder in ("/app", "/tmp", "/dev/shm"):
    open(f"{folder}/{mark}", "w").close()
libc.shmget(key, 4096, 0o1666), libc.semget(key, 1, 0o1666), libc.msgget(key, 0o1666)
libc.mq_open(b"/" + mark.encode(), os.O_CREAT, 0o666, None)
serial = libc.syscall(add_key, b"user", mark.encode(), b"x", ctypes.c_long(1), user_keyring)
libc.syscall(keyctl, 15, serial, 120)  # it expires by itself
held = [claim() for claim in claims.values()]
print(os.getuid(), flush=True)
time.sleep(60)
"""
FIND_TRACES = _SHARED + """
found = {f"file in {folder}": mark in os.listdir(folder) for folder in ("/app", "/tmp", "/dev/shm")}
found["shared memory"] = libc.shmget(key, 0, 0) >= 0
found["semaphore"] = libc.semget(key, 0, 0) >= 0
found["message queue"] = libc.msgget(key, 0) >= 0
found["POSIX queue"] = libc.mq_open(b"/" + mark.encode(), 0) >= 0
found["key"] = libc.syscall(keyctl, 10, user_keyring, b"user", mark.encode(), 0) >= 0
others = {name for name in os.listdir("/proc") if name.isdigit()} - {str(os.getpid())}
found["process"] = any(mark in open(f"/proc/{pid}/cmdline").read() for pid in others)
for name, claim in claims.items():
    try:
        claim()
    except OSError:
        found[name] = True
for name in found:
    if found[name]:
        print(name)
"""
