# SPDX-License-Identifier: GPL-2.0
"""Show each published experiment beside the model's result for it."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

from .. import LabError, datafile
from . import setups
from .data import Data, needs
from .section import Section, count, table

# The model agrees if its effect is within this factor of the published one, or both are nil.
CLOSE = 1.25
NIL = 0.0005


@dataclass(frozen=True)
class Row:
    what: str
    workload: str
    setups: list[str]
    # Empty for a setting that the author did not try
    published: list[float] = field(default_factory=list)
    rate: bool = False
    event: str = ""

    def on_stock(self) -> list[str]:
        """The same setups on stock, if it has them."""
        if not all(map(setups.stock_has, self.setups)):
            return []
        return [f"stock+{setup}" for setup in self.setups]


def effect(figures: list[float], *, rate: bool = False) -> float:
    """How much more the second of a pair takes. A single figure stands for itself."""
    if len(figures) == 1:
        return figures[0]
    return (figures[0] / figures[1] if rate else figures[1] / figures[0]) - 1


def agreement(published: float, modelled: float) -> str:
    if abs(published) < NIL:
        return "agrees" if abs(modelled) < NIL else "too large"
    if modelled / published < 0:
        return "opposite"
    if modelled / published > CLOSE:
        return "too large"
    return "too small" if modelled / published < 1 / CLOSE else "agrees"


def percent(figures: list[float], *, rate: bool = False) -> str:
    if len(figures) < 2:
        return ""
    change = 100 * effect(figures, rate=rate)
    return f"{change:+.0f}%" if abs(change) >= 10 else f"{round(change, 2) + 0:+.2f}%"


def cells(row: Row, data: Data) -> list[str]:
    stock, series = (
        [data.figure(setup, row.workload, row.event) for setup in names]
        for names in (row.on_stock(), row.setups)
    )
    verdict = "n/a"
    if row.published:
        verdict = agreement(effect(row.published, rate=row.rate), effect(stock or series))
    return [
        row.what,
        " / ".join(f"{figure:g}" for figure in row.published) or "none",
        percent(row.published, rate=row.rate),
        " / ".join(map(count, stock or series)),
        percent(stock),
        percent(series),
        verdict,
    ]


def render(name: str, source: str, rows: list[Row], data: Data) -> str:
    # Those from before May 2019 cannot have had the microcode that makes VERW slow.
    data = data.repriced("VERW", 0)
    head = ["Experiment", "Published", "Effect", "Modelled", "Stock", "Series", "Model"]
    return f"{source}\n\n" + table([head, *(cells(row, data) for row in rows)])


def load_row(entry: datafile.Table, where: str) -> Row:
    required = ("what", "workload", "setups")
    datafile.check_keys(entry, where, required, ("published", "rate", "event"))
    row = Row(**entry)
    figures = datafile.as_list(row.published)
    if not all(type(figure) in (int, float) and figure > 0 for figure in figures):
        raise LabError(f"{where}: published = {row.published!r} is not all positive numbers")
    as_many = len(figures) == len(row.setups) or "published" not in entry
    if figures != row.published or not as_many or len(row.setups) not in (1, 2):
        raise LabError(f"{where}: give a list of one or two figures, and as many setups")
    return row


def load(path: Path) -> list[Section]:
    sections = []
    for name, entry in datafile.load(path).items():
        datafile.check_keys(entry, f"{path.name}: {name}", ("source", "rows"), ())
        rows = [load_row(row, f"{path.name}: {name}") for row in entry["rows"]]
        guests = {
            need for row in rows for need in needs(row.setups + row.on_stock(), [row.workload])
        }
        text = functools.partial(render, name, entry["source"], rows)
        sections.append(Section(name, guests, text))
    return sections
