# SPDX-License-Identifier: GPL-2.0
"""Hold the costs of a system call and an mm switch to their budgets, as counted by the test CPU."""

from collections.abc import Callable, Iterable
from pathlib import Path

from . import guest
from .machine import Machine
from .results import Result, check, guest_trouble

MAX_EXTRA_INSTRUCTIONS = 10
# With PTI off, the series' switch still passes the NOPs of its hooks.
MAX_SWITCH_OVER_OFF, MAX_SWITCH_OVER_STOCK = 10, 13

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
ONE_READ = ("on", "nopcid", "trampoline", "hidden")
# CR3 writes that flush, and those that do not
WRITES = {
    "off": (0, 0),
    "on": (0, 2),
    "nopcid": (2, 0),
    "extra-1": (0, 3),
    "extra-8": (0, 10),
    "extra-8-nopcid": (10, 0),
    "trampoline": (0, 2),
    "trampoline-off": (0, 0),
    "hidden": (0, 2),
    "not-exempt": (0, 2),
    "exempt": (0, 0),
    "exempt-extra-8": (0, 0),
}


def at_most(counts: dict[str, Counts], name: str, event: str, limit: int) -> Result:
    got = counts[name][event]
    return check(f"{name}: {event} <= {limit}", got <= limit, f"counted {got}")


def judge(counts: dict[str, Counts]) -> list[Result]:
    """What holds within the series"""
    results = [
        at_most(
            counts, "on", "instructions", counts["off"]["instructions"] + MAX_EXTRA_INSTRUCTIONS
        )
    ]
    results.append(
        at_most(counts, "on", "mm_switch", counts["off"]["mm_switch"] + MAX_SWITCH_OVER_OFF)
    )
    # Without PCID the exit does not look for a queued range.
    results.append(at_most(counts, "nopcid", "instructions", counts["on"]["instructions"] - 2))
    results += [at_most(counts, name, "cr3_reads", 1) for name in ONE_READ if name in counts]
    for name in (name for name in WRITES if name in counts):
        got = (counts[name]["cr3_flushing_writes"], counts[name]["cr3_noflush_writes"])
        title = "{}: {} flushing and {} other CR3 writes".format(name, *WRITES[name])
        results.append(check(title, got == WRITES[name], f"counted {got}"))
    return results


def judge_against_stock(counts: dict[str, Counts]) -> list[Result]:
    base = counts["stock-off"]["instructions"]
    return [
        *judge(counts),
        at_most(counts, "on", "instructions", base + MAX_EXTRA_INSTRUCTIONS),
        at_most(counts, "on", "mm_switch", counts["stock-on"]["mm_switch"] + MAX_SWITCH_OVER_STOCK),
        at_most(counts, "off", "instructions", base),
        at_most(counts, "extra-8-off", "instructions", base),
        at_most(counts, "not-exempt", "instructions", counts["stock-on"]["instructions"]),
    ]


def count(
    names: Iterable[str], logs: Path, verdict: Callable[[dict[str, Counts]], list[Result]]
) -> list[Result]:
    counts: dict[str, Counts] = {}
    for name in names:
        run_as = "ptictl exempt -- " if name.startswith("exempt") else ""
        command = f"{run_as}count-syscall && {run_as}count-switch"
        transcript = guest.boot(MACHINES[name], command, logs / name, timeout=120)
        if trouble := guest_trouble(transcript):
            return [Result(name, "fail", trouble)]
        if transcript.ending() != (0, 0):
            return [Result(name, "fail", transcript.output.strip())]
        counts[name] = {k: int(v) for k, v in map(str.split, transcript.output.splitlines())}

    events = list(counts["on"])
    rows = [["setting", *events]]
    rows += [[name, *map(str, each.values())] for name, each in counts.items()]
    table = "".join("".join(f"{cell:>21}" for cell in row) + "\n" for row in rows)
    (logs / "counts.txt").write_text(table)
    print(table, end="", flush=True)
    return verdict(counts)


def run(logs: Path) -> list[Result]:
    return count(("off", "on", "nopcid"), logs, judge)


def run_against_stock(logs: Path) -> list[Result]:
    return count(MACHINES, logs, judge_against_stock)
