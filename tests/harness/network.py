"""Hosts as network namespaces, each with one link to a hub. The machine's own is not touched."""

import contextlib
import ctypes
import os
import subprocess

from harness.wait import wait_for

CLONE_NEWNET = 0x40000000


class Namespace:
    """Lasts as long as a process that waits for its stdin to close."""

    def __init__(self):
        self.holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        self.path = f"/proc/{self.holder.pid}/ns/net"
        self.prefix = ["nsenter", f"--net={self.path}"]
        wait_for(lambda: os.readlink(self.path) != os.readlink("/proc/thread-self/ns/net"))
        self.ip("link", "set", "lo", "up")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.holder.communicate()

    def ip(self, *args):
        subprocess.run([*self.prefix, "ip", *map(str, args)], check=True)

    @contextlib.contextmanager
    def entered(self):
        """Moves this thread there, with the sockets and processes that it then makes."""
        def enter(file):
            assert ctypes.CDLL(None).setns(file.fileno(), CLONE_NEWNET) == 0

        with open("/proc/thread-self/ns/net") as home, open(self.path) as there:
            enter(there)
            try:
                yield self
            finally:
                enter(home)


class Host(Namespace):
    """It is at `address`, and can reach only the hub, at `hub_address`."""

    def __init__(self, hub, number):
        super().__init__()
        self.hub, self.link = hub, f"host{number}"
        self.address, self.hub_address = f"10.77.{number}.2", f"10.77.{number}.1"
        hub.ip("link", "add", self.link, "type", "veth", "peer", "name", "uplink",
               "netns", self.holder.pid)
        hub.ip("address", "add", f"{self.hub_address}/24", "dev", self.link)
        self.ip("address", "add", f"{self.address}/24", "dev", "uplink")
        self.ip("link", "set", "uplink", "up")
        self.reconnect()

    def cut_off(self):
        self.hub.ip("link", "set", self.link, "down")

    def reconnect(self):
        self.hub.ip("link", "set", self.link, "up")
