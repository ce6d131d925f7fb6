# SPDX-License-Identifier: GPL-2.0
"""Boot the guests that the chosen sections need, and write the report."""

import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from .. import LAB, TOP, LabError
from . import chart, entry, exempt, model, published, suites, tables, targets, user_global
from .data import Data, Need
from .section import Section, fill_page

MANUAL = TOP / "Documentation/arch/x86/lean-pti"
PAGE, CHART = "performance.rst", "overhead.svg"


def sections() -> list[Section]:
    experiments = published.load(LAB / "bench/published.toml")
    own = [chart.section(), user_global.section(), entry.section(), *exempt.sections()]
    return [*tables.sections(), *own, *targets.sections(), *experiments]


def measure_one(need: Need, costs: model.Model, out: Path) -> tuple[Need, suites.Measured, float]:
    setup, suite = need
    logs, start = out / f"{setup}.{suite}", time.monotonic()
    try:
        measured = suites.run(setup, suites.SUITES[suite], costs, logs)
    except LabError as error:
        raise LabError(f"{error}; see {logs.relative_to(TOP)}/") from error
    return need, measured, time.monotonic() - start


def measure(needs: set[Need], costs: model.Model, out: Path) -> Data:
    guests = {}
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        # By suite, which starts the long compiles first.
        ordered = sorted(needs, key=lambda need: need[::-1])
        futures = [pool.submit(measure_one, need, costs, out) for need in ordered]
        for number, future in enumerate(as_completed(futures), 1):
            need, guests[need], seconds = future.result()
            print(f"[{number}/{len(needs)}] {'.'.join(need)} ({seconds:.0f} s)", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    return Data(guests, costs)


def run(chosen: list[Section], out: Path, *, update_manual: bool = False) -> int:
    costs = model.load(LAB / "bench/costs.toml")
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    data = measure({need for section in chosen for need in section.needs}, costs, out)

    texts = {section.name: section.render(data) for section in chosen}
    print("Cycles are modelled, not measured. Event counts are exact.")
    print(f"{(MANUAL / PAGE).relative_to(TOP)} explains the tables.")
    for name, text in texts.items():
        print(f"\n{text}" if text.startswith("`") else f"\n``{name}``\n\n{text}", end="")

    if chart.section().name in texts:
        (out / CHART).write_text(chart.svg(data))
    if update_manual:
        (MANUAL / PAGE).write_text(fill_page((MANUAL / PAGE).read_text(), texts))
        if (out / CHART).exists():
            shutil.copyfile(out / CHART, MANUAL / CHART)
    return 0
