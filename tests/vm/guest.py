"""An emulated machine with no network card, driven over a serial port."""

import shlex
import socket
import subprocess
import time
import uuid
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from disk import USER

BOOT_SECONDS = 600
# Plain emulation, because nested KVM hangs on some hosts.
QEMU = "nice qemu-system-x86_64 -accel tcg -smp 2 -m 3G -nic none -nodefaults -display none"


class Guest:
    def __init__(self, port: socket.socket, console: Path) -> None:
        self.port = port
        self.console = console
        self.unread = b""

    def await_line(self, first_word: str, seconds: float) -> list[str]:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if b"\n" in self.unread:
                line, self.unread = self.unread.split(b"\n", 1)
                word, *rest = line.decode(errors="replace").split(" ")
                if word == first_word:
                    return rest
                continue
            self.port.settimeout(left)
            try:
                received = self.port.recv(65536)
            except TimeoutError:
                break
            if not received:
                break
            self.unread += received
        raise AssertionError(
            f"the guest did not answer; its console:\n{self.console.read_text(errors='replace')[-3000:]}"
        )

    def run(self, script: str, seconds: int = 300, status: int = 0) -> str:
        """Runs a bash script as root, outside any session. Returns its output, or its errors if it was to fail."""
        request = uuid.uuid4().hex
        self.port.sendall(f"{request} {seconds} {b64encode(script.encode()).decode()}\n".encode())
        code, *streams = self.await_line(request, seconds + 60)
        out, err = (b64decode(stream).decode(errors="replace") for stream in streams)
        assert int(code) == status, f"`{script}` exited with {code}:\n{out}{err}"
        return (err if status else out).strip()

    def in_session(self, script: str, seconds: int = 300) -> str:
        """Logs in as the ordinary user, runs a script and logs out."""
        return self.run(f"runuser --login {USER} --command {shlex.quote(script)}", seconds)

    def slipway(self, arguments: str, seconds: int = 300) -> str:
        return self.in_session(f"sudo slipway {arguments}", seconds)

    def reboot(self) -> None:
        self.run("systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1 systemctl reboot")
        self.await_line("ready", BOOT_SECONDS)


@contextmanager
def boot(folder: Path) -> Iterator[Guest]:
    """Boots what make_disk left in the folder, and cuts the power afterwards."""
    ours, theirs = socket.socketpair()
    argv = [
        *QEMU.split(),
        *("-kernel", "vmlinuz", "-initrd", "initrd.img", "-append", "root=/dev/vda rw console=ttyS0"),
        *("-drive", "file=disk.img,format=raw,if=virtio,cache=unsafe"),
        *("-serial", "file:console.log"),
        *("-chardev", f"socket,id=commands,fd={theirs.fileno()}", "-serial", "chardev:commands"),
    ]
    console = folder / "console.log"
    console.touch()
    with ours, subprocess.Popen(argv, cwd=folder, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]) as qemu:
        theirs.close()
        try:
            guest = Guest(ours, console)
            guest.await_line("ready", BOOT_SECONDS)
            yield guest
        finally:
            qemu.kill()
