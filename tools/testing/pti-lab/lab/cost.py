# SPDX-License-Identifier: GPL-2.0
"""Hold the system call's cost to its budget, counted by the test CPU against stock."""

from pathlib import Path

from . import guest
from .guest import Machine
from .results import Result, check, guest_trouble

MAX_EXTRA_INSTRUCTIONS = 10

Counts = dict[str, int]


def machine(pti: str, parameters: str = "", kernel: str = "default") -> Machine:
    # The ITS mitigation adds a jump to each RET that happens to lie in the first half of a
    # cache line, so with it the count would depend on the kernel's layout.
    append = f"indirect_target_selection=off {parameters}".strip()
    return Machine(kernel=kernel, pti=pti, append=append)


MACHINES = {
    "stock-off": machine("off", kernel="stock"),
    "stock-on": machine("on", kernel="stock"),
    "off": machine("off"),
    "on": machine("on"),
    "nopcid": machine("nopcid"),
    "extra-1": machine("on", "pti_extra_cr3=1"),
    "extra-8": machine("on", "pti_extra_cr3=8"),
    "extra-8-nopcid": machine("nopcid", "pti_extra_cr3=8"),
    "extra-8-off": machine("off", "pti_extra_cr3=8"),
    "trampoline": machine("on", "pti_entry=trampoline"),
    "trampoline-off": machine("off", "pti_entry=trampoline"),
    "hidden": machine("on", "pti_entry=hidden"),
    "not-exempt": machine("on", "pti_exempt=on"),
    "exempt": machine("on", "pti_exempt=on"),
    "exempt-extra-8": machine("on", "pti_exempt=on pti_extra_cr3=8"),
}


def judge(counts: dict[str, Counts]) -> list[Result]:
    base = counts["stock-off"]["instructions"]

    def at_most(name: str, event: str, limit: int) -> Result:
        got = counts[name][event]
        return check(f"{name}: {event} <= {limit}", got <= limit, f"counted {got}")

    def writes(name: str, flushing: int, noflush: int) -> Result:
        got = (counts[name]["cr3_flushing_writes"], counts[name]["cr3_noflush_writes"])
        title = f"{name}: {flushing} flushing and {noflush} other CR3 writes"
        return check(title, got == (flushing, noflush), f"counted {got}")

    return [
        at_most("on", "instructions", base + MAX_EXTRA_INSTRUCTIONS),
        at_most("on", "cr3_reads", 1),
        at_most("nopcid", "cr3_reads", 1),
        at_most("off", "instructions", base),
        at_most("extra-8-off", "instructions", base),
        writes("off", 0, 0),
        writes("on", 0, 2),
        writes("nopcid", 2, 0),
        writes("extra-1", 0, 3),
        writes("extra-8", 0, 10),
        writes("extra-8-nopcid", 10, 0),
        writes("trampoline", 0, 2),
        writes("trampoline-off", 0, 0),
        writes("hidden", 0, 2),
        at_most("trampoline", "cr3_reads", 1),
        at_most("hidden", "cr3_reads", 1),
        writes("not-exempt", 0, 2),
        writes("exempt", 0, 0),
        writes("exempt-extra-8", 0, 0),
        at_most("not-exempt", "instructions", counts["stock-on"]["instructions"]),
    ]


def run(logs: Path) -> list[Result]:
    counts: dict[str, Counts] = {}
    for name, machine in MACHINES.items():
        command = "ptictl exempt -- count-syscall" if name.startswith("exempt") else "count-syscall"
        transcript = guest.boot(machine, command, logs / name, timeout=120)
        if trouble := guest_trouble(transcript):
            return [Result(name, "fail", trouble)]
        if transcript.ending() != (0, 0):
            return [Result(name, "fail", transcript.output.strip())]
        counts[name] = {k: int(v) for k, v in map(str.split, transcript.output.splitlines())}

    events = list(counts["on"])
    rows = [["one getppid()", *events]]
    rows += [[name, *map(str, each.values())] for name, each in counts.items()]
    table = "".join("".join(f"{cell:>21}" for cell in row) + "\n" for row in rows)
    (logs / "counts.txt").write_text(table)
    print(table, end="", flush=True)
    return judge(counts)
