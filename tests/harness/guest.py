"""An emulated host from tests/guest/make-disk, driven through QEMU's guest agent."""

import base64
import contextlib
import itertools
import json
import os
import socket
import subprocess
from pathlib import Path
from typing import Any, Sequence

from harness.wait import wait_for

PATIENCE_S = 900
# KVM is quicker, but inside a virtual machine it may open and then boot nothing.
ACCELERATOR = os.environ.get("CEE_GUEST_ACCELERATOR", "tcg")


class Guest:
    """It has no network. `drives` are /dev/vdb and on. Nothing is written back to its disk."""

    def __init__(self, image_dir: Path, work_dir: Path, drives: Sequence[Path]) -> None:
        self.agent_path = work_dir / "agent"
        self.console = work_dir / "console.log"
        self.serials = itertools.count(1)
        command = [
            "qemu-system-x86_64", "-accel", ACCELERATOR, "-m", "2048", "-smp", "2",
            "-display", "none", "-nic", "none", "-snapshot", "-serial", f"file:{self.console}",
            "-kernel", str(image_dir / "vmlinuz"), "-initrd", str(image_dir / "initrd.img"),
            "-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off "
                       "systemd.default_timeout_start_sec=600",
            "-device", "virtio-rng-pci", "-device", "virtio-serial",
            "-chardev", f"socket,id=agent,path={self.agent_path},server=on,wait=off",
            "-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"]
        for drive in (image_dir / "disk.img", *drives):
            command += ["-drive", f"file={drive},format=raw,if=virtio"]
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def call(self, command: str, timeout: float = 120, **arguments: Any) -> Any:
        """Answers to earlier calls that timed out are passed over, by their id."""
        serial = next(self.serials)
        with socket.socket(socket.AF_UNIX) as agent:
            agent.settimeout(timeout)
            agent.connect(str(self.agent_path))
            request = {"execute": command, "arguments": arguments, "id": serial}
            agent.sendall(json.dumps(request).encode() + b"\n")
            for line in agent.makefile("rb"):
                with contextlib.suppress(ValueError):
                    answer = json.loads(line)
                    if answer.get("id") == serial:
                        assert "return" in answer, answer
                        return answer["return"]
        raise ConnectionError("the guest agent hung up")

    def run(self, script: str, stdin: str = "", check: bool = True) -> str:
        """Runs a bash script as root, and returns its stdout and stderr."""
        options = {"input-data": base64.b64encode(stdin.encode()).decode(), "capture-output": True}
        pid = self.call("guest-exec", path="/bin/bash",
                        arg=["-euo", "pipefail", "-c", f"exec 2>&1\n{script}"], **options)["pid"]

        def ended() -> Any:
            status = self.call("guest-exec-status", pid=pid)
            return status if status["exited"] else None
        status = wait_for(ended, script, PATIENCE_S, interval=0.3)
        output = base64.b64decode(status.get("out-data", "")).decode(errors="replace")
        assert not check or status.get("exitcode") == 0, f"{script}\n{output}"
        return output.strip()

    def await_boot(self, previous_boot: str = "") -> None:
        def is_up() -> bool:
            assert self.process.poll() is None, "QEMU ended"
            try:
                self.call("guest-ping", timeout=5)
            except OSError:
                return False
            return self.boot_id() != previous_boot
        wait_for(is_up, lambda: self.console.read_text(errors="replace"), PATIENCE_S, interval=1)
        self.run("systemctl is-system-running --wait", check=False)

    def boot_id(self) -> str:
        return self.run("cat /proc/sys/kernel/random/boot_id")

    def reboot(self) -> None:
        before = self.boot_id()
        # With the agent gone first, nothing can be asked of a system that is going down.
        self.call("guest-exec", path="/bin/systemd-run", arg=[
            "--on-active=1", "sh", "-c", "systemctl stop qemu-guest-agent; systemctl reboot"])

        def is_down() -> bool:
            try:
                self.call("guest-ping", timeout=10)
            except OSError:
                return True
            return False
        wait_for(is_down, "the guest to go down", PATIENCE_S, interval=1)
        self.await_boot(before)
