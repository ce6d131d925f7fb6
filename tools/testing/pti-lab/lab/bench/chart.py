# SPDX-License-Identifier: GPL-2.0
"""Draw a system call's overhead against the working set, as SVG."""

import math

from .data import Data, needs, with_stock
from .section import Section, count, table

PAGES = (0, 16, 32, 64, 128, 256, 512, 1024)
WORKLOADS = [f"getppid+{pages}" if pages else "getppid" for pages in PAGES]
# Setup: label, colour, dashes
LINES = {
    "stock+on+nopcid": ("stock, no PCID", "#d55e00", "6 4"),
    "on+nopcid": ("series, no PCID", "#e69f00", "none"),
    "stock+on": ("stock, PCID", "#0072b2", "6 4"),
    "on": ("series, PCID", "#56b4e9", "none"),
}
WIDTH, HEIGHT = 640, 380
LEFT, RIGHT, TOP, BOTTOM = 70, 620, 40, 320


def overheads(data: Data, setup: str) -> list[float]:
    return [data.overhead(setup, workload) for workload in WORKLOADS]


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def line(points: list[tuple[float, float]], colour: str, dashes: str, width: int) -> str:
    path = " ".join(f"{x:.0f},{y:.1f}" for x, y in points)
    style = f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
    return f'<polyline fill="none" {style}\n points="{path}"/>'


def svg(data: Data) -> str:
    series = {setup: [max(value, 1) for value in overheads(data, setup)] for setup in LINES}
    decades = [math.floor(math.log10(value)) for values in series.values() for value in values]
    low, high = min(decades), max(decades) + 1
    xs = [LEFT + (RIGHT - LEFT) * step / (len(PAGES) - 1) for step in range(len(PAGES))]

    def y_of(cycles: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(cycles) - low) / (high - low)

    parts = [text(WIDTH / 2, 22, "Modelled cycles that PTI adds to one system call")]
    for power in range(low, high + 1):
        y = y_of(10**power)
        parts.append(line([(LEFT, y), (RIGHT, y)], "#cccccc", "none", 1))
        parts.append(text(LEFT - 8, y + 4, f"{10**power:,}", "end"))
    parts += [text(x, BOTTOM + 20, f"{pages:,}") for x, pages in zip(xs, PAGES, strict=True)]
    parts.append(text(WIDTH / 2, BOTTOM + 45, "Pages read between system calls"))

    # Stock comes last, so that its dashes show where two lines coincide.
    for row, (setup, (label, colour, dashes)) in reversed(list(enumerate(LINES.items()))):
        y = TOP + 18 * (row + 1)
        parts.append(line(list(zip(xs, map(y_of, series[setup]), strict=True)), colour, dashes, 2))
        parts.append(line([(LEFT + 10, y - 4), (LEFT + 40, y - 4)], colour, dashes, 2))
        parts.append(text(LEFT + 48, y, label, "start"))

    return "\n".join(
        [
            "<!-- SPDX-License-Identifier: GPL-2.0 -->",
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"',
            ' font-family="sans-serif" font-size="13">',
            f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def points(data: Data) -> str:
    rows = [[label, *map(count, overheads(data, setup))] for setup, (label, *_) in LINES.items()]
    return table([["Pages", *(f"{pages:,}" for pages in PAGES)], *rows])


def section() -> Section:
    return Section("working-set", needs(with_stock([*LINES]), WORKLOADS), points)
