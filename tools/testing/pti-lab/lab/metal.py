# SPDX-License-Identifier: GPL-2.0
"""Run the test CPU's own bare-metal tests."""

import dataclasses
from pathlib import Path

from . import BUILD, guest
from .machine import Machine
from .results import Result, check, guest_trouble, program_results


def machine(test: str, properties: str, cpu: str = "haswell", accel: str = "tcg") -> Machine:
    """The tests map a frame at 1 GiB, and most need to know exactly what is cached."""
    properties = ",".join(filter(None, ["lab-speculate=0", properties]))
    return Machine(
        cpu=cpu, append=f"test={test}", accel=accel, smp=1, memory="2G", properties=properties
    )


SMALL_TLB = "lab-tlb-sets=16,lab-tlb-ways=4"
COSTS = "lab-cost-invlpg=1000,lab-cost-lfence=2000,lab-cost-verw=3000,lab-cost-ibpb=4000"
MACHINES = {
    "four-levels": machine("rules", "+pdpe1gb"),
    "five-levels": machine("rules", "+pdpe1gb,+la57"),
    "no-invpcid": machine("rules", "", cpu="sandybridge"),
    "no-pcid": machine("rules", "", cpu="haswell-nopcid"),
    "neither": machine("rules", "", cpu="nehalem"),
    "seed-1": machine("speculation", "lab-speculate=8,lab-seed=1"),
    "seed-1-again": machine("speculation", "lab-speculate=8,lab-seed=1"),
    "seed-2": machine("speculation", "lab-speculate=8,lab-seed=2"),
    "fifo": machine("fifo", SMALL_TLB),
    "lru": machine("lru", f"{SMALL_TLB},lab-tlb-lru=on"),
    "recent": machine("recent", f"{SMALL_TLB},lab-tlb-lru=on,lab-tlb-recent=2"),
    "pcids": machine("pcids", "lab-tlb-pcids=4"),
    "costs": machine("costs", COSTS, accel="icount"),
}
BAD_PROPERTIES = ("lab-tlb-sets=3", "lab-tlb-ways=0", "lab-tlb-recent=33", "lab-tlb-pcids=65")


def run(logs: Path) -> list[Result]:
    def boot(name: str, what: Machine) -> guest.Transcript:
        return guest.boot(what, "", logs / name, timeout=60, image=BUILD / "cpu-tests.elf")

    results: list[Result] = []
    output: dict[str, str] = {}
    for name, each in MACHINES.items():
        transcript = boot(name, each)
        output[name] = transcript.output
        trouble = guest_trouble(transcript)
        program = check(name, not trouble, trouble or "")
        results += program_results(program, transcript.output.splitlines())

    results += [
        check("a seed repeats", output["seed-1"] == output["seed-1-again"], "it does not"),
        check("seeds differ", output["seed-1"] != output["seed-2"], "they do not"),
        check("five levels ran", "PML5E" in output["five-levels"], "no PML5E was tested"),
        check("1G pages ran", "Global 1G" in output["four-levels"], "none was tested"),
    ]
    for bad in BAD_PROPERTIES:
        error = boot(bad, dataclasses.replace(MACHINES["fifo"], properties=bad)).qemu_error
        results.append(check(f"{bad} is refused by name", bad in error, error))
    return results
