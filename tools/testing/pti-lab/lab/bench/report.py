# SPDX-License-Identifier: GPL-2.0
"""Boot the guests that the chosen sections need, and write the report."""

import os
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from .. import LAB, TOP, LabError, datafile
from . import chart, entry, exempt, model, published, suites, summary, tables, targets, user_global
from .data import Data, Need
from .section import Section, fill_page

CHART, TABLES = TOP / "docs/overhead.svg", TOP / "docs/figures.txt"
# The sections that go into a page. The others make up TABLES.
PAGES = {"summary": TOP / "docs/figures.md", "summary-readme": TOP / "README.md"}
PREFACE = """\
Cycles are modelled, not measured. Event counts are exact. docs/figures.md has the method
and the terms. ONLY= takes the names in brackets.
"""


def sections() -> list[Section]:
    experiments = published.load(LAB / "bench/published.toml")
    own = [chart.section(), user_global.section(), entry.section(), *exempt.sections()]
    return [*summary.sections(), *tables.sections(), *own, *targets.sections(), *experiments]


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


def render(section: Section, data: Data) -> str:
    caption = datafile.load(LAB / "bench/captions.toml").get(section.name)
    return f"{caption}\n\n{section.render(data)}" if caption else section.render(data)


def joined(texts: dict[str, str]) -> str:
    return PREFACE + "".join(f"\n[{name}]\n{text}" for name, text in texts.items())


def updated_tables(old: str, texts: dict[str, str]) -> str:
    """The file of all tables, which keeps those that `texts` lacks"""
    _, *parts = re.split(r"\n\[(\S+)\]\n", old)
    texts = dict(zip(parts[::2], parts[1::2], strict=True)) | texts
    names = [each.name for each in sections() if each.name in texts and each.name not in PAGES]
    return '"make figures" writes this file.\n\n' + joined({name: texts[name] for name in names})


def run(chosen: list[Section], out: Path, *, update_manual: bool = False) -> int:
    costs = model.load(LAB / "bench/costs.toml")
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    data = measure({need for section in chosen for need in section.needs}, costs, out)

    texts = {section.name: render(section, data) for section in chosen}
    print(joined(texts), end="")

    if chart.section().name in texts:
        (out / CHART.name).write_text(chart.svg(data))
    if update_manual:
        TABLES.write_text(updated_tables(TABLES.read_text(), texts))
        for name in texts.keys() & PAGES.keys():
            PAGES[name].write_text(fill_page(PAGES[name].read_text(), name, texts[name]))
        if (out / CHART.name).exists():
            shutil.copyfile(out / CHART.name, CHART)
    return 0
