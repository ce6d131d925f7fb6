# SPDX-License-Identifier: GPL-2.0
"""Start one guest, and collect what it wrote."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from . import BUILD, LAB, LabError, datafile

PTI_MODES = ("on", "off", "auto", "nopcid")
ACCELS = {
    "tcg": ("-accel", "tcg,thread=single"),
    "mttcg": ("-accel", "tcg,thread=multi"),
    # Nothing of the host's reaches this guest: neither its time nor its random numbers.
    "icount": (
        *("-accel", "tcg,thread=single", "-icount", "shift=0,sleep=off"),
        *("-rtc", "base=2026-01-01,clock=vm", "-seed", "1"),
    ),
    "kvm": ("-accel", "kvm"),
}
KERNELS = {
    "default": BUILD / "bzImage",
    "debug": BUILD / "debug/bzImage",
    "stock": BUILD / "stock/bzImage",
}
FIRMWARES = ("bios", "uefi")
OVMF = Path("/usr/share/OVMF")
EFER_LMA = 1 << 10
MODULES = (BUILD / "test_lean_pti.ko", BUILD / "foreign.ko")
# On a busy host the timer can miss the kernel's check of it, which then panics.
BASE_CMDLINE = "console=ttyS0 no_timer_check panic=-1 oops=panic panic_on_warn=1"


@dataclass(frozen=True)
class Cpu:
    model: str
    flags: str


@functools.cache
def cpus() -> dict[str, Cpu]:
    tables = datafile.load(LAB / "cpus.toml")
    for name, table in tables.items():
        datafile.check_keys(table, f"cpus.toml: {name}", ("model", "flags"), ())
    return {name: Cpu(**table) for name, table in tables.items()}


@dataclass(frozen=True)
class Machine:
    """What to boot, and on what. An empty `pti` leaves pti= off the command line."""

    kernel: str = "default"
    cpu: str = "haswell"
    pti: str = ""
    append: str = ""
    accel: str = "tcg"
    smp: int = 2
    threads: int = 1
    memory: str = "768M"
    properties: str = ""
    firmware: str = "bios"

    def __post_init__(self) -> None:
        datafile.one_of("KERNEL", self.kernel, KERNELS)
        datafile.one_of("CPU", self.cpu, cpus())
        datafile.one_of("ACCEL", self.accel, ACCELS)
        datafile.one_of("firmware", self.firmware, FIRMWARES)
        if self.pti:
            datafile.one_of("PTI", self.pti, PTI_MODES)

    def cmdline(self) -> str:
        base = BASE_CMDLINE + (" numa=fake=2" if self.kernel == "debug" else "")
        return " ".join(filter(None, [base, self.pti and f"pti={self.pti}", self.append]))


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

    def cpu_flags(self) -> str | None:
        found = re.search(r"^cpu (.*)$", self.status, re.MULTILINE)
        return found[1] if found else None

    def ending(self) -> tuple[int, int] | None:
        """The command's exit status and the kernel's taint, if init got that far."""
        found = re.search(r"^exit (\d+) tainted (\d+)\n", self.status, re.MULTILINE)
        return (int(found[1]), int(found[2])) if found else None


def qemu_binary() -> str:
    return os.environ.get("QEMU") or str(BUILD / "qemu")


def check_host(machine: Machine) -> None:
    """Catch a wrong QEMU= or ACCEL= before anything is built."""
    if os.environ.get("QEMU") and not shutil.which(qemu_binary()):
        raise LabError(f"QEMU={qemu_binary()} is not a program; leave it out to use the test CPU")
    if machine.accel == "kvm" and not os.access("/dev/kvm", os.R_OK | os.W_OK):
        raise LabError("ACCEL=kvm needs access to /dev/kvm; join the kvm group, or leave it out")


def qemu_command(machine: Machine) -> list[str]:
    """QEMU's command line, less the serial ports and what it boots."""
    cpu = ",".join(filter(None, [cpus()[machine.cpu].model, machine.properties]))
    return [
        *(qemu_binary(), "-L", "/usr/share/qemu", "-L", "/usr/share/seabios"),
        *("-machine", "pc", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"),
        *(*ACCELS[machine.accel], "-cpu", cpu, "-m", machine.memory),
        *("-smp", f"{machine.smp},threads={machine.threads}"),
    ]


def write_initramfs(folder: Path, files: dict[str, bytes], extra: Path | None) -> Path:
    """The kernel unpacks archives that follow each other, so append one with `files` in /lab."""
    image = folder / "initramfs"
    shutil.copyfile(BUILD / "initramfs.cpio", image)
    (folder / "lab").mkdir()
    for name, content in files.items():
        (folder / "lab" / name).write_bytes(content)
        os.utime(folder / "lab" / name, (0, 0))
    with image.open("ab", buffering=0) as archive:
        archive.write(extra.read_bytes() if extra else b"")
        cpio = ["cpio", "-o", "-H", "newc", "-R", "0:0", "--reproducible", "--quiet"]
        names = "".join(f"lab/{name}\n" for name in files).encode()
        subprocess.run(cpio, input=names, stdout=archive, cwd=folder, check=True)
    return image


def lab_files(machine: Machine, command: str | None) -> dict[str, bytes]:
    files = {} if command is None else {"command": os.fsencode(command) + b"\n"}
    if machine.kernel == "default":
        files |= {module.name: module.read_bytes() for module in MODULES}
    return files


def read_log(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def has_triple_fault(qemu_log: str) -> bool:
    """The BIOS has one on purpose to reset the machine, so only those in long mode count."""
    efers = re.findall(r"^Triple fault$.*?^EFER=(\w+)", qemu_log, re.MULTILINE | re.DOTALL)
    return any(int(efer, 16) & EFER_LMA for efer in efers)


def firmware_options(machine: Machine, folder: Path) -> list[str]:
    """UEFI keeps its variables in `folder`."""
    if machine.firmware == "bios":
        return []
    variables = folder / "variables.fd"
    if not variables.exists():
        shutil.copyfile(OVMF / "OVMF_VARS.fd", variables)
    return drive(OVMF / "OVMF_CODE.fd", "if=pflash,readonly=on") + drive(variables, "if=pflash")


def drive(path: Path, how: str = "if=virtio") -> list[str]:
    return ["-drive", f"file={str(path).replace(',', ',,')},format=raw,{how}"]


def restart_options(folder: Path, kernel: Path, initramfs: Path) -> list[str]:
    """Start over after a reset, with the disks that guest/lifecycle names."""
    options = ["-action", "reboot=reset", "-d", "cpu_reset"]
    for name, size in (("swap", 512 << 20), ("boots", 4096)):
        with (folder / name).open("wb") as disk:
            disk.truncate(size)
        options += drive(folder / name)
    for image in (kernel, initramfs):
        options += drive(image, "if=virtio,readonly=on")
    return options


def launch(
    machine: Machine,
    options: list[str],
    logs: Path,
    timeout: float,
    *,
    echo: bool = False,
    interactive: bool = False,
) -> Transcript:
    """Run QEMU until the guest ends. `options` say what it boots."""
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir(parents=True)
    if interactive:
        ports = ["-chardev", "stdio,id=tty,signal=off,logfile=console.log"]
        ports += ["-serial", "chardev:tty", "-serial", "null"]
    else:
        ports = ["-serial", "file:console.log", "-serial", "stdio"]

    with (
        (logs / "qemu.log").open("wb") as errors,
        (logs / "output.log").open("wb", buffering=0) as output,
    ):
        argv = [*qemu_command(machine), *ports, "-serial", "file:status.log", *options]
        argv[0] = os.path.abspath(shutil.which(argv[0]) or argv[0])
        pipes = (None, None) if interactive else (subprocess.DEVNULL, subprocess.PIPE)
        qemu = subprocess.Popen(argv, cwd=logs, stdin=pipes[0], stdout=pipes[1], stderr=errors)
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            qemu.terminate()

        timer = threading.Timer(timeout, expire)
        timer.start()
        try:
            while qemu.stdout and (data := os.read(qemu.stdout.fileno(), 65536)):
                output.write(data)
                if echo:
                    sys.stdout.buffer.write(data)
                    sys.stdout.buffer.flush()
            qemu.wait()
        finally:
            timer.cancel()
            qemu.kill()
            qemu.communicate()

    failed = qemu.returncode and not expired.is_set()
    messages = read_log(logs / "qemu.log")
    complaint = messages.strip().rpartition("\n")[2]
    return Transcript(
        console=read_log(logs / "console.log"),
        output=read_log(logs / "output.log"),
        status=read_log(logs / "status.log"),
        timed_out=expired.is_set(),
        qemu_error=(complaint or f"status {qemu.returncode}") if failed else "",
        triple_fault=has_triple_fault(messages),
    )


def boot(
    machine: Machine,
    command: str | None,
    logs: Path,
    timeout: float,
    *,
    echo: bool = False,
    image: Path | None = None,
    extra: Path | None = None,
    restarts: bool = False,
) -> Transcript:
    """Run `command` in a new guest, or a shell on this terminal if it is None.

    `image` is another kernel, and `extra` an archive of more files.
    """
    with tempfile.TemporaryDirectory() as name:
        folder, kernel = Path(name), image or KERNELS[machine.kernel]
        initramfs = write_initramfs(folder, lab_files(machine, command), extra)
        options = [
            *("-kernel", str(kernel), "-initrd", str(initramfs)),
            *("-append", machine.cmdline() + (" quiet" if command is None else "")),
            *firmware_options(machine, folder),
            *(restart_options(folder, kernel, initramfs) if restarts else []),
        ]
        return launch(machine, options, logs, timeout, echo=echo, interactive=command is None)
