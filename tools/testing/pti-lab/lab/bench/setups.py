# SPDX-License-Identifier: GPL-2.0
"""A setup is a way to boot. Its name is words with "+" between them, as "stock+on+nopcid"."""

from .. import datafile
from ..machine import Machine
from .model import Model

# Haswell's second-level TLB
REAL_TLB = ("lab-tlb-sets=128", "lab-tlb-ways=8", "lab-tlb-lru=on")

# Nothing random, and a TSC that counts modelled cycles. The ITS mitigation's cost depends on
# where each RET lies, which would drown the differences between two kernels.
CMDLINE = "nokaslr norandmaps tsc=reliable tsc_early_khz=1000000 indirect_target_selection=off"

AUDIT_RULES = 10

POLICIES = ("invpcid", "deferred", "ranged")
CPU_WORDS = ("noinvpcid", "nopcid")
# The variables that the guest's commands put before a program that is then exempt
EXEMPT = {"exempt": ("RUN", "RUN_SERVER"), "exemptserver": ("RUN_SERVER",)}
SERIES_PARAMETERS = {
    **{policy: f"pti_flush={policy}" for policy in POLICIES},
    "extra1": "pti_extra_cr3=1",
    "extra2": "pti_extra_cr3=2",
    "globalnone": "pti_global=none",
    "globaltext": "pti_global=text",
    "userglobal": "pti_user_global=on",
    "trampoline": "pti_entry=trampoline",
    "hidden": "pti_entry=hidden",
    **{word: "pti_exempt=on" for word in ("isolated", *EXEMPT)},
}
PARAMETERS = {
    "on": "pti=on",
    "off": "pti=off",
    **{word: word for word in CPU_WORDS},
    **SERIES_PARAMETERS,
}


def words(setup: str) -> list[str]:
    known = [*PARAMETERS, "stock", "audit", "nosmep"]
    return [datafile.one_of(f"setup {setup}: word", word, known) for word in setup.split("+")]


def machine(setup: str, model: Model, *, evicts: bool = True) -> Machine:
    """Unless it `evicts`, the TLB is so large that each miss is due to a flush."""
    tlb = REAL_TLB if evicts else ()
    # SMEP costs nothing in the model, so such a setup needs no baseline of its own.
    smep = ["-smep"] if "nosmep" in words(setup) else []
    parameters = [PARAMETERS[word] for word in words(setup) if word in PARAMETERS]
    return Machine(
        kernel="stock" if "stock" in words(setup) else "default",
        append=" ".join([CMDLINE, *parameters]),
        accel="icount",
        smp=1,
        properties=",".join([*tlb, *smep, "lab-speculate=0", *model.cpu_properties()]),
    )


def prelude(setup: str) -> str:
    lines = [f"audit-rules {AUDIT_RULES}"] if "audit" in words(setup) else []
    names = [name for word in words(setup) for name in EXEMPT.get(word, ())]
    return "\n".join([*lines, *(f"export {name}='ptictl exempt --'" for name in names)])


def stock_has(setup: str) -> bool:
    return not any(word in SERIES_PARAMETERS for word in words(setup))


def stock(pti: str, setup: str) -> str:
    """Stock, with `pti` "on" or "off", on the CPU that `setup` has."""
    return "+".join(["stock", pti, *(word for word in words(setup) if word in CPU_WORDS)])
