# SPDX-License-Identifier: GPL-2.0
"""Start one guest, and collect what it wrote."""

import contextlib
import dataclasses
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from . import BUILD, LAB, bochs, share
from .machine import (
    Machine,
    dimm_options,
    firmware_options,
    kernel_options,
    qemu_command,
    restart_options,
)

# Archives in build/ that a guest may need beside its own
EXTRAS = ("programs", "postgres", "nginx", "stress", "perf")
EFER_LMA = 1 << 10
MODULES = ("test_lean_pti.ko", "foreign.ko")
PORTS = ("console", "output", "status")
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Transcript:
    """The text of a guest's three serial ports, and how QEMU ended."""

    console: str
    output: str
    status: str
    timed_out: bool = False
    qemu_error: str = ""
    # Noted only for a guest that restarts, where it would pass for a reboot.
    triple_fault: bool = False
    # The guest has not ended, or was stopped on purpose before it did.
    running: bool = False

    def cpu_flags(self) -> str | None:
        found = re.search(r"^cpu (.*)$", self.status, re.MULTILINE)
        return found[1] if found else None

    def ending(self) -> tuple[int, int] | None:
        """The command's exit status and the kernel's taint, if init got that far."""
        found = re.search(r"^exit (\d+) tainted (\d+)\n", self.status, re.MULTILINE)
        return (int(found[1]), int(found[2])) if found else None


def write_initramfs(folder: Path, files: dict[str, bytes], archives: list[Path]) -> Path:
    """The kernel unpacks archives that follow each other, so append one with `files` in /lab."""
    image = folder / "initramfs"
    (folder / "lab").mkdir()
    for name, content in files.items():
        (folder / "lab" / name).write_bytes(content)
        (folder / "lab" / name).chmod(0o755)
        os.utime(folder / "lab" / name, (0, 0))
    with image.open("wb", buffering=0) as archive:
        for part in archives:
            archive.write(part.read_bytes())
        cpio = ["cpio", "-o", "-H", "newc", "-R", "0:0", "--reproducible", "--quiet"]
        names = "".join(f"lab/{name}\n" for name in files).encode()
        subprocess.run(cpio, input=names, stdout=archive, cwd=folder, check=True)
    return image


def lab_files(modules: list[Path], command: str | None) -> dict[str, bytes]:
    paths = [*sorted(LAB.glob("guest/scripts/*")), *modules]
    files = {path.name: path.read_bytes() for path in paths}
    return files if command is None else files | {"command": os.fsencode(command) + b"\n"}


def read_log(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def has_triple_fault(qemu_log: str) -> bool:
    """The BIOS has one on purpose to reset the machine, so only those in long mode count."""
    efers = re.findall(r"^Triple fault$.*?^EFER=(\w+)", qemu_log, re.MULTILINE | re.DOTALL)
    return any(int(efer, 16) & EFER_LMA for efer in efers)


def read_transcript(logs: Path) -> Transcript:
    console, output, status = (read_log(logs / f"{port}.log") for port in PORTS)
    return Transcript(console, output, status, running=True)


def wait(emulator: subprocess.Popen[bytes], timeout: float, poll: Callable[[], bool]) -> str:
    """Call `poll` until the guest has "ended", is "late", or is "stopped" by its answer."""
    deadline = time.monotonic() + timeout
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            emulator.wait(POLL_SECONDS)
        if emulator.returncode is not None:
            return "ended"
        if poll():
            return "stopped"
        if time.monotonic() > deadline:
            return "late"


def qemu(machine: Machine, options: list[str], *, interactive: bool = False) -> list[str]:
    """The whole command line. `options` say what it boots."""
    ports = [word for port in PORTS for word in ("-serial", f"file:{port}.log")]
    if interactive:
        ports[:2] = [
            "-chardev",
            "stdio,id=t,signal=off,logfile=console.log",
            "-serial",
            "chardev:t",
        ]
    return [*qemu_command(machine), *ports, *options]


def launch(
    argv: list[str],
    logs: Path,
    timeout: float,
    *,
    echo: bool = False,
    interactive: bool = False,
    stop: Callable[[Transcript], bool] | None = None,
) -> Transcript:
    """Run the emulator until the guest ends, or `stop` says so."""
    logs.mkdir(parents=True, exist_ok=True)
    for port in PORTS:
        (logs / f"{port}.log").write_bytes(b"")
    argv[0] = os.path.abspath(shutil.which(argv[0]) or argv[0])

    with (logs / "qemu.log").open("wb") as errors, (logs / "output.log").open("rb") as output:

        def show() -> None:
            if echo:
                sys.stdout.buffer.write(output.read())
                sys.stdout.buffer.flush()

        def poll() -> bool:
            show()
            return bool(stop and stop(read_transcript(logs)))

        terminal = None if interactive else subprocess.DEVNULL
        with subprocess.Popen(
            argv, cwd=logs, stdin=terminal, stdout=terminal, stderr=errors
        ) as emulator:
            try:
                how = wait(emulator, timeout, poll)
            finally:
                # Unlike SIGKILL, this lets QEMU restore the terminal.
                emulator.terminate()
        show()

    messages = read_log(logs / "qemu.log")
    complaint = messages.strip().rpartition("\n")[2] or f"status {emulator.returncode}"
    failed = how == "ended" and emulator.returncode and bochs.POWERED_OFF not in messages
    return dataclasses.replace(
        read_transcript(logs),
        timed_out=how == "late",
        qemu_error=complaint if failed else "",
        triple_fault=has_triple_fault(messages),
        running=how == "stopped",
    )


def boot(
    machine: Machine,
    command: str | None,
    logs: Path,
    timeout: float,
    *,
    echo: bool = False,
    image: Path | None = None,
    needs: Collection[str] = (),
    stop: Callable[[Transcript], bool] | None = None,
    shared: Path | None = None,
) -> Transcript:
    """Run `command` in a new guest, or a shell on this terminal if it is None.

    `image` is another kernel. `needs` can have any of EXTRAS, "restarts", "dimm" and
    "no-modules". The guest gets a copy of the folder `shared`.
    """
    has_modules = machine.kernel == "default" and "no-modules" not in needs
    modules = [machine.build / name for name in MODULES if has_modules]
    with tempfile.TemporaryDirectory() as name:
        folder, kernel = Path(name), image or machine.image
        archives = [machine.build / "initramfs.cpio"]
        archives += [BUILD / f"{extra}.cpio" for extra in EXTRAS if extra in needs]
        archives += [share.pack(shared, folder)] if shared else []
        initramfs = write_initramfs(folder, lab_files(modules, command), archives)
        cmdline = machine.cmdline() + (" quiet" if command is None else "")
        if machine.firmware == "bochs":
            bochs.write_disk(folder / "disk", kernel, initramfs, cmdline)
            argv = bochs.command(machine, folder / "disk", [f"{port}.log" for port in PORTS])
            return launch(argv, logs, timeout, stop=stop)
        options = [
            *kernel_options(machine, kernel, initramfs, cmdline),
            *firmware_options(machine, folder),
            *(restart_options(folder, kernel, initramfs) if "restarts" in needs else []),
            *(dimm_options(machine) if "dimm" in needs else []),
        ]
        argv = qemu(machine, options, interactive=command is None)
        return launch(argv, logs, timeout, echo=echo, interactive=command is None, stop=stop)
