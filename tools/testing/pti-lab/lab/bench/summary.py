# SPDX-License-Identifier: GPL-2.0
"""The few rows that lead the figures page and the README: how much time PTI adds."""

from . import setups
from .data import Data, needs, with_stock
from .section import Section, markdown_table

GLOBAL = "on+nopcid+userglobal"
# The work, the machine, their names in the lab, and whether the README has the row too
ROWS = [
    ("A system call", "PCID", "getppid", "on", True),
    ("A compile", "PCID", "gcc", "on", False),
    ("redis", "PCID", "redis", "on", True),
    ("redis, exempt with its clients", "PCID", "redis", "on+exempt", True),
    ("A switch between processes", "PCID", "switch+32", "on", False),
    ("Reprotect 16 pages, 256 in use", "PCID", "flush16+256", "on", True),
    ("Reprotect 1 page, 256 in use", "no INVPCID", "flush1+256", "on+noinvpcid", False),
    ("Reprotect 8 pages, none in use", "no INVPCID", "flush8", "on+noinvpcid", True),
    ("redis", "no PCID", "redis", "on+nopcid", False),
    ("redis, Global user pages", "no PCID", "redis", GLOBAL, True),
    ("A compile, Global user pages", "no PCID", "gcc", GLOBAL, False),
    ("A switch, Global user pages", "no PCID", "switch+32", GLOBAL, True),
]


def added_time(data: Data, setup: str, workload: str) -> str:
    share = data.overhead(setup, workload) / data.figure(setups.stock("off", setup), workload)
    return f"{share:+.2%}" if abs(share) < 0.01 else f"{share:+.1%}"


def render(data: Data, *, short: bool) -> str:
    rows = [
        [work, cpu, *(added_time(data, each, name) for each in (setups.stock("on", setup), setup))]
        for work, cpu, name, setup, in_readme in ROWS
        if in_readme or not short
    ]
    return markdown_table([["Work", "CPU", "Stock", "Lean PTI"], *rows], text_columns=2)


def sections() -> list[Section]:
    guests = {need for row in ROWS for need in needs(with_stock([row[3]]), [row[2]])}
    return [
        Section("summary", guests, lambda data: render(data, short=False)),
        Section("summary-readme", guests, lambda data: render(data, short=True)),
    ]
