# SPDX-License-Identifier: GPL-2.0
"""Boot the guests that the chosen sections need, and write the report."""

import re
import shutil
from pathlib import Path

from .. import LAB, TOP, datafile
from . import (
    chart,
    entry,
    exempt,
    guests,
    published,
    summary,
    tables,
    targets,
    user_auto,
    user_global,
)
from .data import Data
from .section import Section, fill_page
from .suites import SUITES

CHART, TABLES = TOP / "docs/overhead.svg", TOP / "docs/figures.txt"
# The sections that go into a page. The others make up TABLES.
PAGES = {"summary": TOP / "docs/figures.md", "summary-readme": TOP / "README.md"}
PREFACE = """\
Cycles are modelled, not measured. Event counts are exact. docs/figures.md has the method
and the terms. ONLY= takes the names in brackets.
"""


def sections() -> list[Section]:
    experiments = published.load(LAB / "bench/published.toml")
    own = [chart.section(), user_global.section(), *user_auto.sections()]
    own += [entry.section(), *exempt.sections()]
    return [*summary.sections(), *tables.sections(), *own, *targets.sections(), *experiments]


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
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    data = guests.measure({need: SUITES[need[1]] for each in chosen for need in each.needs}, out)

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
