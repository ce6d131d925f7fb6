# SPDX-License-Identifier: GPL-2.0
"""The few rows that lead the figures page and the README: how much time PTI adds."""

from . import setups
from .data import Data, needs, with_stock
from .section import Section, markdown_table, share, stock_time

SANDY, VM = "on+sandybridge", "on+vm"
GLOBAL = "on+vm+userauto"
MACHINES = {"skylake": "Skylake", "sandybridge": "Sandy Bridge", "vm": "Generic VM"}
# The work, its names in the lab, and whether the README has the row too
ROWS = [
    ("A system call", "getppid", "on", True),
    ("A compile", "gcc", "on", False),
    ("PostgreSQL", "postgres", "on", True),
    ("nginx", "nginx", "on", False),
    ("redis", "redis", "on", True),
    ("redis, exempt with its clients", "redis", "on+exempt", True),
    ("The same, exempt and without VERW", "redis", "on+noverw", True),
    ("A switch between processes", "switch+32", "on", False),
    ("Reprotect 16 pages, 256 in use", "flush16+256", "on", True),
    ("Best: reprotect 1 page, 256 in use", "flush1+256", SANDY, True),
    ("Worst: copy on write, no page in use", "copy-on-write", SANDY, True),
    ("Reprotect 16 pages, 256 in use", "flush16+256", VM, False),
    ("PostgreSQL", "postgres", VM, False),
    ("redis", "redis", VM, False),
    ("redis, Global user pages", "redis", GLOBAL, True),
    ("A compile, Global user pages", "gcc", GLOBAL, False),
    ("A switch, Global user pages", "switch+32", GLOBAL, False),
    ("Worst with Global user pages", "savings-spent", GLOBAL, True),
]


def render(data: Data, *, short: bool) -> str:
    rows = [
        [
            *(work, MACHINES[setups.model(setup).name]),
            *(stock_time(data, setup, name), share(data.added_time(setup, name))),
        ]
        for work, name, setup, in_readme in ROWS
        if in_readme or not short
    ]
    return markdown_table([["Work", "Machine", "Stock", "Lean PTI"], *rows], text_columns=2)


def sections() -> list[Section]:
    guests = {need for row in ROWS for need in needs(with_stock([row[2]]), [row[1]])}
    return [
        Section("summary", guests, lambda data: render(data, short=False)),
        Section("summary-readme", guests, lambda data: render(data, short=True)),
    ]
