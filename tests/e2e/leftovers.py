"""
A program for test_fresh_start.py. It prints what it can see of its sandbox as JSON. With an
argument it then changes all of that which it may, and looks again.
"""

import contextlib
import fcntl
import json
import os
import signal
import stat
import struct
import sys
import time

GET_FLAGS, SET_FLAGS, NO_DUMP = 0x80086601, 0x40086602, 0x40
GET_WRITE_HINT, SET_WRITE_HINT = 1035, 1036
ACL = struct.pack("<I", 2) + b"".join(
    struct.pack("<HHi", tag, 7, who)
    for tag, who in ((1, -1), (2, 77), (4, -1), (16, -1), (32, -1)))
SUPERVISOR_FILES = {"/proc/1/oom_score_adj": "77", "/proc/1/comm": "marked"}


def attempt(action, *args, **options):
    with contextlib.suppress(OSError):
        return action(*args, **options)


def paths():
    yield from ("/", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf")
    for top in "/app", "/tmp", "/scratch", "/dev":
        for folder, folders, files in os.walk(top):
            links = [name for name in folders if os.path.islink(f"{folder}/{name}")]
            yield from [folder] + [f"{folder}/{name}" for name in files + links]


def on_descriptor(path, call, request, value):
    if os.path.islink(path) or not (os.path.isdir(path) or os.path.isfile(path)):
        return None
    fd = os.open(path, os.O_RDONLY)
    try:
        return call(fd, request, struct.pack("Q", value)).hex()
    finally:
        os.close(fd)


def put(path, text):
    with open(path, "w") as file:
        file.write(text)


def get(path):
    with open(path) as file:
        return file.read()


def signal_supervisor():
    """By way of a pipe that has something to read."""
    reader, writer = os.pipe()
    fcntl.fcntl(reader, fcntl.F_SETOWN, 1)
    fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGUSR1)
    fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
    os.write(writer, b"x")


def mark(plain):
    """With `plain`, no name, mode or content changes."""
    for path in list(paths()):
        if not os.path.islink(path):
            attempt(os.setxattr, path, "user.mark", b"x")
            attempt(os.setxattr, path, "system.posix_acl_default", ACL)
            attempt(on_descriptor, path, fcntl.ioctl, SET_FLAGS, NO_DUMP)
            attempt(on_descriptor, path, fcntl.fcntl, SET_WRITE_HINT, 3)
        if not plain and not os.path.islink(path):
            attempt(os.setxattr, path, "system.posix_acl_access", ACL)
            attempt(os.chmod, path, 0o3777)
            attempt(put, f"{path}/mark", "")
        attempt(os.utime, path, follow_symlinks=False)
        modified = os.lstat(path).st_mtime_ns
        attempt(os.utime, path, ns=(77, modified if os.path.isfile(path) else 77),
                follow_symlinks=False)
    assert os.getppid() == 1
    attempt(os.setpriority, os.PRIO_USER, 0, 1)
    attempt(signal_supervisor)
    for path, text in SUPERVISOR_FILES.items():
        attempt(put, path, text)


def look():
    facts, times = {}, {}
    for path in paths():
        status = os.lstat(path)
        facts[path] = [stat.filemode(status.st_mode), status.st_nlink,
                       attempt(os.listxattr, path, follow_symlinks=False),
                       attempt(on_descriptor, path, fcntl.ioctl, GET_FLAGS, 0),
                       attempt(on_descriptor, path, fcntl.fcntl, GET_WRITE_HINT, 0)]
        # Message queues have times in whole seconds, so a mark cannot be told from the present.
        if path != "/dev/mqueue":
            times[f"{path} changed"] = status.st_ctime_ns
        times[f"{path} marked"] = 77 in (status.st_atime_ns, status.st_mtime_ns)
    facts["priority"] = os.getpriority(os.PRIO_PROCESS, 0)
    facts["signals"] = [line for line in get("/proc/1/status").splitlines() if "Pnd" in line]
    facts |= {path: attempt(get, path) for path in SUPERVISOR_FILES}
    return {"facts": facts, "times": times}


before = look()
if sys.argv[1:]:
    # The clock of file times moves in steps.
    time.sleep(0.05)
    mark(plain=sys.argv[1] == "plain")
    time.sleep(0.05)
print(json.dumps([before, look()]))
