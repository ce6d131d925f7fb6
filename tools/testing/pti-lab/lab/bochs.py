# SPDX-License-Identifier: GPL-2.0
"""Boot a guest in Bochs, whose Tiger Lake has what QEMU's emulation lacks: IBT and VMX."""

import subprocess
from pathlib import Path

from .machine import Machine

# Bochs ends with an error even when the guest has asked for it.
POWERED_OFF = "ACPI control: soft power off"
CYLINDERS, HEADS, SECTORS = 256, 16, 63
# Bochs takes as long over each character as the port would.
FAST_CONSOLE = ("console=ttyS0", "console=ttyS0,115200")
# Linux warns of the layout that Bochs 2.7 gives for the XSAVE state, and of a package
# with too few cores for the model's CPUID. It uses only two of the five. With the TSC deadline
# timer, some boots end with both idle for good.
PARAMETERS = "noxsave nr_cpus=2 lapic=notscdeadline"
SETTINGS = """
cpu: model=tigerlake, count=1:5:1, ips=100000000, reset_on_triple_fault=0
romimage: file=/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file=/usr/share/vgabios/vgabios.bin
display_library: term
sound: driver=dummy
plugin_ctrl: speaker=0, parallel=0
clock: sync=none
panic: action=fatal
info: action=ignore
error: action=ignore
boot: disk
"""


def write_disk(disk: Path, kernel: Path, initramfs: Path, cmdline: str) -> None:
    """Bochs cannot load Linux by itself, so SYSLINUX does."""
    menu = disk.with_name("syslinux.cfg")
    cmdline = cmdline.replace(*FAST_CONSOLE)
    menu.write_text(f"default kernel initrd=initrd {PARAMETERS} {cmdline}\n")
    shape = ["-t", str(CYLINDERS), "-h", str(HEADS), "-s", str(SECTORS)]
    subprocess.run(["mformat", "-C", "-i", disk, *shape], check=True)
    subprocess.run(["syslinux", "--install", disk], check=True)
    for path, name in ((menu, menu.name), (kernel, "kernel"), (initramfs, "initrd")):
        subprocess.run(["mcopy", "-i", disk, path, f"::{name}"], check=True)


def command(machine: Machine, disk: Path, ports: list[str]) -> list[str]:
    """`ports` are the files for the serial ports. The settings are kept beside the disk."""
    megs = machine.memory.removesuffix("M")
    shape = f"cylinders={CYLINDERS}, heads={HEADS}, spt={SECTORS}"
    lines = [
        f"memory: guest={megs}, host={megs}",
        f'ata0-master: type=disk, path="{disk}", {shape}',
        *(f"com{n}: enabled=1, mode=file, dev={name}" for n, name in enumerate(ports, 1)),
    ]
    settings, debugger = disk.with_name("bochsrc"), disk.with_name("debugger")
    settings.write_text(SETTINGS + "\n".join(lines) + "\n")
    # Debian's Bochs starts in its debugger.
    debugger.write_text("continue\nquit\n")
    return ["env", "TERM=vt100", "bochs-bin", "-q", "-f", str(settings), "-rc", str(debugger)]
