# SPDX-License-Identifier: GPL-2.0
"""The modelled machines, whose costs turn the test CPU's event counts into modelled cycles."""

import dataclasses
import enum
import functools
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .. import LAB, LabError, datafile
from ..machine import Machine, cpus

Events = dict[str, float]

# In the order of the test CPU's numbers
EVENTS = (
    *("instruction", "cr3-read", "cr3-flushing-write", "cr3-noflush-write", "cr4-write"),
    *("invlpg", "invpcid-address", "invpcid-pcid", "invpcid-all", "invpcid-nonglobal"),
    *("tlb-miss", "lfence", "verw", "ibpb"),
)
# The events that each cost is for. Nobody has measured a CR3 read, which is just an instruction.
PRICED = {
    "instruction": ("instruction",),
    "CR3": ("cr3-flushing-write", "cr3-noflush-write"),
    "CR4": ("cr4-write",),
    "INVLPG": ("invlpg",),
    "INVPCID": ("invpcid-address",),
    "wide INVPCID": ("invpcid-pcid", "invpcid-all", "invpcid-nonglobal"),
    "TLB miss": ("tlb-miss",),
    "LFENCE": ("lfence",),
    "VERW": ("verw",),
    "IBPB": ("ibpb",),
}
# A TSC that counts modelled cycles. The ITS mitigation's cost depends on where each RET lies,
# which would drown the differences between two kernels.
CMDLINE = "tsc=reliable tsc_early_khz=1000000 indirect_target_selection=off"


@dataclass(frozen=True)
class Cost:
    cycles: float
    source: str = ""
    assumed: str = ""


class Limits(enum.Flag):
    """What besides a flush makes a guest's TLB drop an entry"""

    NONE = 0
    SIZE = enum.auto()
    PCIDS = enum.auto()
    REAL = SIZE | PCIDS


@dataclass(frozen=True)
class Tlb:
    sets: int
    ways: int
    pcids: int

    def properties(self, limits: Limits) -> list[str]:
        # Hits on the later half of a set change no order, as if the first level had them.
        size = {"sets": self.sets, "ways": self.ways, "lru": "on", "recent": (self.ways + 1) // 2}
        chosen = size if Limits.SIZE in limits else {}
        chosen |= {"pcids": self.pcids} if Limits.PCIDS in limits else {}
        return [f"lab-tlb-{name}={value}" for name, value in chosen.items()]


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    cpu: str
    properties: str
    pti: str
    tlb: Tlb
    costs: dict[str, Cost]

    def has(self, flag: str) -> bool:
        return flag in cpus()[self.cpu].flags.split()

    def cycles(self, events: Events) -> float:
        return sum(
            cost.cycles * events[event]
            for name, cost in self.costs.items()
            for event in PRICED[name]
        )

    def counts_like(self, other: "Model") -> bool:
        """Whether the two differ only in what a CR4 write costs"""
        costs = other.costs | {"CR4": self.costs["CR4"]}
        return dataclasses.replace(other, name=self.name, title=self.title, costs=costs) == self

    def assumed(self) -> list[str]:
        return [name for name, cost in self.costs.items() if cost.assumed]

    def scaled(self, names: Collection[str], factor: float) -> "Model":
        changed = {name: Cost(self.costs[name].cycles * factor) for name in names}
        return dataclasses.replace(self, costs=self.costs | changed)

    def machine(self, limits: Limits = Limits.REAL) -> Machine:
        """A guest whose clock runs in modelled cycles, one to a nanosecond."""
        prices = [
            f"lab-cost-{event}={cost.cycles}"
            for name, cost in self.costs.items()
            for event in PRICED[name]
            if event != "instruction"
        ]
        tlb = self.tlb.properties(limits)
        # Without RDRAND, the first program to want a random number would wait for jitter.
        properties = [self.properties, "+rdrand", "lab-speculate=0", *tlb, *prices]
        return Machine(
            cpu=self.cpu,
            pti=self.pti,
            append=CMDLINE,
            accel="icount",
            smp=1,
            properties=",".join(filter(None, properties)),
        )


def load_cost(table: datafile.Table, where: str) -> Cost:
    datafile.check_keys(table, where, ("cycles",), ("source", "assumed"))
    if bool(table.get("source")) == bool(table.get("assumed")):
        raise LabError(f"{where}: give its source, or say how it is assumed")
    datafile.number(table, "cycles", where)
    return Cost(**table)


def load_model(name: str, table: datafile.Table, where: str) -> Model:
    datafile.check_keys(table, where, ("title", "cpu", "properties", "pti", "tlb", "costs"), ())
    datafile.check_keys(table["tlb"], f"{where}: tlb", ("sets", "ways", "pcids"), ())
    datafile.check_keys(table["costs"], f"{where}: costs", PRICED, ())
    datafile.one_of(f"{where}: cpu", table["cpu"], cpus())
    datafile.one_of(f"{where}: pti", table["pti"], ("on", "auto"))
    tlb = Tlb(**{key: datafile.number(table["tlb"], key, where) for key in table["tlb"]})
    costs = {each: load_cost(table["costs"][each], f"{where}: {each}") for each in PRICED}
    if costs["instruction"].cycles != 1:
        raise LabError(f"{where}: an instruction must cost 1, as it does on the guest's clock")
    return Model(name, table["title"], table["cpu"], table["properties"], table["pti"], tlb, costs)


def load(path: Path) -> dict[str, Model]:
    tables: dict[str, datafile.Table] = {}
    for name, table in datafile.load(path).items():
        parent: datafile.Table = {"costs": {}}
        if "like" in table:
            parent = tables[
                datafile.one_of(f"{path.name}: {name}: like", table.pop("like"), tables)
            ]
        tables[name] = parent | table | {"costs": parent["costs"] | table.get("costs", {})}
    return {name: load_model(name, each, f"{path.name}: {name}") for name, each in tables.items()}


@functools.cache
def models() -> dict[str, Model]:
    return load(LAB / "bench/machines.toml")
