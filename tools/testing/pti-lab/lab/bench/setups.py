# SPDX-License-Identifier: GPL-2.0
"""A setup is a way to boot. Its name is words with "+" between them, as "stock+on+westmere"."""

import dataclasses

from .. import datafile
from ..machine import Machine
from .model import Limits, Model, models

AUDIT_RULES = 10
# The kernel maps the memory that its own image has given back with small pages, so to touch that
# takes more TLB misses. It is a far larger share of a guest than of a real machine, and is handed
# out first. These two files use it up, among the first CPU's movable and unmovable pages.
USE_UP_SMALL_PAGES = (
    "mkdir /held; taskset 1 fallocate -l 48M /held/movable; mount -t ramfs held /held;"
    " taskset 1 dd if=/dev/zero of=/held/unmovable bs=1M count=16 2>/dev/null"
)

POLICIES = ("invpcid", "deferred", "ranged")
# Without one of these the kernel is where it was linked. With one, KASLR has that seed.
LAYOUTS = {f"layout{seed}": seed for seed in range(2, 17)}
# KASLR seldom moves the slabs, and each 2 MiB page that a process's kernel objects are in is a
# TLB miss. So each layout holds this much more memory than the last, which is 2/5 of such a page.
LAYOUT_STEP_KIB = 832
# The variables that the guest's commands put before a program that is then exempt
BOTH = ("RUN", "RUN_SERVER")
EXEMPT = {"exempt": BOTH, "exemptserver": ("RUN_SERVER",), "noverw": BOTH}
SERIES_PARAMETERS = {
    **{policy: f"pti_flush={policy}" for policy in POLICIES},
    "extra1": "pti_extra_cr3=1",
    "extra2": "pti_extra_cr3=2",
    "globalnone": "pti_global=none",
    "globaltext": "pti_global=text",
    "userglobal": "pti_user_global=on",
    "userauto": "pti_user_global=auto",
    "trampoline": "pti_entry=trampoline",
    "hidden": "pti_entry=hidden",
    **{word: "pti_exempt=on" for word in ("isolated", "paused", *EXEMPT)},
}
PARAMETERS = {"nopcid": "nopcid", **SERIES_PARAMETERS}


def words(setup: str) -> list[str]:
    known = ["on", "off", "stock", "audit", "hostpcid", *PARAMETERS, *models(), *LAYOUTS]
    return [datafile.one_of(f"setup {setup}: word", word, known) for word in setup.split("+")]


def on(name: str) -> str:
    """The series with its defaults on a machine. The first machine needs no word."""
    return "on" if name == model("on").name else f"on+{name}"


def model(setup: str) -> Model:
    return models()[next(name for name in (*words(setup), *models()) if name in models())]


def seed(setup: str) -> int:
    return next((LAYOUTS[word] for word in words(setup) if word in LAYOUTS), 1)


def layouts(setup: str, count: int) -> list[str]:
    return [setup, *(f"{setup}+{word}" for word in LAYOUTS)][:count]


def counted_by(setup: str) -> str:
    """The setup whose guest can stand for this one's. Without Global user pages hardly anything
    writes CR4, so its price changes no count."""
    if {"userglobal", "userauto"}.intersection(words(setup)):
        return setup
    own = model(setup)
    first = next(each for each in models().values() if own.counts_like(each))
    return "+".join(first.name if word == own.name else word for word in words(setup))


def machine(setup: str, limits: Limits = Limits.REAL) -> Machine:
    plain = model(setup).machine(limits)
    parameters = [PARAMETERS[word] for word in words(setup) if word in PARAMETERS]
    fixed = "norandmaps nokaslr" if seed(setup) == 1 else "norandmaps"
    passed_on = ",+pcid,+invpcid" if "hostpcid" in words(setup) else ""
    return dataclasses.replace(
        plain,
        properties=plain.properties + passed_on,
        kernel="stock" if "stock" in words(setup) else "default",
        pti="off" if "off" in words(setup) else plain.pti,
        append=" ".join([plain.append, fixed, *parameters]),
        seed=seed(setup),
    )


def prelude(setup: str) -> str:
    lines = [f"export LAYOUT={seed(setup)}", USE_UP_SMALL_PAGES]
    if steps := seed(setup) - 1:
        lines += [f"taskset 1 head -c {steps * LAYOUT_STEP_KIB}k /dev/zero >/held/layout"]
    lines += [f"audit-rules {AUDIT_RULES}"] if "audit" in words(setup) else []
    # A process has to earn its promotion, and then to meet a timer tick.
    lines += ["export WARM_UP='--warmup 30'"] if "userauto" in words(setup) else []
    lines += ["exec 9>/sys/kernel/debug/x86/pti/pause"] if "paused" in words(setup) else []
    run = "ptictl exempt --no-verw --" if "noverw" in words(setup) else "ptictl exempt --"
    names = [name for word in words(setup) for name in EXEMPT.get(word, ())]
    return "\n".join([*lines, *(f"export {name}='{run}'" for name in names)])


def stock_has(setup: str) -> bool:
    return not any(word in SERIES_PARAMETERS for word in words(setup))


def stock(pti: str, setup: str) -> str:
    """Stock, with `pti` "on" or "off", on the machine and in the layout that `setup` has."""
    kept = ("nopcid", *models(), *LAYOUTS)
    return "+".join(["stock", pti, *(word for word in words(setup) if word in kept)])
