# SPDX-License-Identifier: GPL-2.0
"""A named part of the report, and the tables that it is written in."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .. import LabError
from . import setups
from .data import Data, Need


@dataclass(frozen=True)
class Section:
    name: str
    needs: set[Need]
    render: Callable[[Data], str]


def count(value: float) -> str:
    for size, unit in ((1e9, "G"), (1e6, "M")):
        if abs(value) >= size:
            return f"{value / size:#.4g}{unit}"
    return f"{round(value):,}" if abs(value) >= 100 else f"{round(value, 1) + 0:g}"


def ratio(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def share(value: float) -> str:
    return f"{value:+.2%}" if abs(value) < 0.01 else f"{value:+.1%}"


def time_and_ratio(data: Data, setup: str, workload: str) -> list[str]:
    """The time that a setup adds to pti=off's, and that as a fraction of what stock adds"""
    return [share(data.added_time(setup, workload)), ratio(data.against_stock(setup, workload))]


def stock_time(data: Data, setup: str, workload: str) -> str:
    return share(data.added_time(setups.stock("on", setup), workload))


def aligned(rows: list[list[str]], text_columns: int) -> list[list[str]]:
    """Each cell as wide as its column. Numbers go to the right."""
    widths = [max(2, *map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [
            cell.ljust(width) if number < text_columns else cell.rjust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        for row in rows
    ]


def table(rows: list[list[str]], *, text_columns: int = 1) -> str:
    """A table in plain text, whose first row is its head"""
    head, *body = aligned(rows, text_columns)
    rule = ["=" * len(cell) for cell in head]
    return "".join(" ".join(row).rstrip() + "\n" for row in (rule, head, rule, *body, rule))


def markdown_table(rows: list[list[str]], *, text_columns: int) -> str:
    head, *body = aligned(rows, text_columns)
    rule = ["-" * (len(cell) - 1) + "-:"[n >= text_columns] for n, cell in enumerate(head)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))


def fill_page(page: str, name: str, text: str) -> str:
    """Put the text between the page's comment of that name and the one that ends it."""
    start, end = f"<!-- make figures: {name} -->\n", "<!-- end -->\n"
    found = re.search(f"{re.escape(start)}(.*?){re.escape(end)}", page, re.DOTALL)
    if not found:
        raise LabError(f"the page has no '{start.strip()}' and '{end.strip()}'")
    return f"{page[: found.start(1)]}\n{text}\n{page[found.end(1) :]}"
