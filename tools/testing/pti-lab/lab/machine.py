# SPDX-License-Identifier: GPL-2.0
"""What a guest boots and on what, and the options that tell QEMU so."""

import functools
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import BASE, BUILD, LAB, LabError, base, datafile

PTI_MODES = ("on", "off", "auto", "nopcid")
ACCELS = {
    "tcg": ("-accel", "tcg,thread=single"),
    "mttcg": ("-accel", "tcg,thread=multi"),
    # Nothing of the host's reaches this guest: neither its time nor its random numbers.
    "icount": (
        *("-accel", "tcg,thread=single", "-icount", "shift=0,sleep=off"),
        *("-rtc", "base=2026-01-01,clock=vm"),
    ),
    "kvm": ("-accel", "kvm"),
}
KERNELS = ("default", "debug", "stock", "virt")
FIRMWARES = ("bios", "uefi", "xen", "bochs")
# QEMU's own tarball has the BIOS. Debian ships it in packages instead.
BIOS_FOLDERS = (BUILD / "firmware", Path("/usr/share/qemu"), Path("/usr/share/seabios"))
OVMF = Path("/usr/share/OVMF")
# On a busy host the timer can miss the kernel's check of it, which then panics.
BASE_CMDLINE = "console=ttyS0 no_timer_check panic=-1 oops=panic panic_on_warn=1"
# Without a console, Xen leaves all serial ports to its first guest.
XEN_CMDLINE = "console=none no_timer_check dom0_mem=512M"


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
    base: str = BASE.name
    # Of the random numbers that a guest gets with icount
    seed: int = 1

    def __post_init__(self) -> None:
        datafile.one_of("KERNEL", self.kernel, KERNELS)
        datafile.one_of("CPU", self.cpu, cpus())
        datafile.one_of("ACCEL", self.accel, ACCELS)
        datafile.one_of("firmware", self.firmware, FIRMWARES)
        datafile.one_of("base", self.base, base.NAMES)
        if self.pti:
            datafile.one_of("PTI", self.pti, PTI_MODES)

    @property
    def build(self) -> Path:
        return BUILD if self.base == BASE.name else base.named(self.base).build

    @property
    def image(self) -> Path:
        return self.build / ("" if self.kernel == "default" else self.kernel) / "bzImage"

    def topology(self) -> str:
        """The debug kernel has two fake nodes, and warns if they split a socket."""
        return f"{self.smp},threads={self.threads}" + (",cores=1" * (self.kernel == "debug"))

    def cmdline(self) -> str:
        fixed = BASE_CMDLINE + (" numa=fake=2" if self.kernel == "debug" else "")
        return " ".join(filter(None, [fixed, self.pti and f"pti={self.pti}", self.append]))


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
        *(qemu_binary(), *(word for folder in BIOS_FOLDERS for word in ("-L", str(folder)))),
        *("-machine", "pc", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"),
        *(*ACCELS[machine.accel], "-cpu", cpu, "-m", machine.memory),
        *("-smp", machine.topology()),
        *(("-seed", str(machine.seed)) if machine.accel == "icount" else ()),
    ]


def firmware_options(machine: Machine, folder: Path) -> list[str]:
    """UEFI keeps its variables in `folder`."""
    if machine.firmware != "uefi":
        return []
    variables = folder / "variables.fd"
    if not variables.exists():
        shutil.copyfile(OVMF / "OVMF_VARS_4M.fd", variables)
    return drive(OVMF / "OVMF_CODE_4M.fd", "if=pflash,readonly=on") + drive(variables, "if=pflash")


def drive(path: Path, how: str = "if=virtio") -> list[str]:
    return ["-drive", f"file={str(path).replace(',', ',,')},format=raw,{how}"]


def restart_options(folder: Path, kernel: Path, initramfs: Path) -> list[str]:
    """Start over after a reset, with the disks that guest/scripts/lifecycle names."""
    options = ["-action", "reboot=reset", "-d", "cpu_reset"]
    for name, size in (("swap", 512 << 20), ("boots", 4096)):
        with (folder / name).open("wb") as disk:
            disk.truncate(size)
        options += drive(folder / name)
    for image in (kernel, initramfs):
        options += drive(image, "if=virtio,readonly=on")
    return options


def dimm_options(machine: Machine) -> list[str]:
    """A memory module that the guest can eject"""
    return [
        *("-m", f"{machine.memory},slots=1,maxmem=8G"),
        *("-object", "memory-backend-ram,id=dimm,size=128M", "-device", "pc-dimm,memdev=dimm"),
    ]


def kernel_options(machine: Machine, kernel: Path, initramfs: Path, cmdline: str) -> list[str]:
    if machine.firmware != "xen":
        return ["-kernel", str(kernel), "-initrd", str(initramfs), "-append", cmdline]
    # Xen takes a list of files with their arguments, so their names can have no space.
    shutil.copyfile(kernel, initramfs.with_name("kernel"))
    modules = f"{initramfs.with_name('kernel')} {cmdline.replace(',', ',,')},{initramfs}"
    return ["-kernel", str(BUILD / "xen"), "-append", XEN_CMDLINE, "-initrd", modules]
