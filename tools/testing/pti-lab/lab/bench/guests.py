# SPDX-License-Identifier: GPL-2.0
"""Boot many guests, one on each of the host's CPUs at a time."""

import os
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from .. import TOP, LabError
from . import setups, suites
from .data import Data, Need
from .suites import Measured, Suite


def measure_one(need: Need, suite: Suite, out: Path) -> tuple[Need, Measured, float]:
    logs, start = out / ".".join(need), time.monotonic()
    try:
        measured = suites.run(need[0], suite, logs)
    except LabError as error:
        raise LabError(f"{error}; see {logs.relative_to(TOP)}/") from error
    return need, measured, time.monotonic() - start


def measure(needs: Mapping[Need, Suite], out: Path) -> Data:
    # Each guest to boot, and the needs that it meets
    meets: dict[Need, list[Need]] = {}
    for need, suite in needs.items():
        other = (setups.counted_by(need[0]), need[1])
        meets.setdefault(other if needs.get(other) == suite else need, []).append(need)

    guests: dict[Need, Measured] = {}
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        # By suite, which starts the long compiles first.
        ordered = sorted(meets, key=lambda need: need[::-1])
        futures = [pool.submit(measure_one, need, needs[need], out) for need in ordered]
        for number, future in enumerate(as_completed(futures), 1):
            need, measured, seconds = future.result()
            guests |= dict.fromkeys(meets[need], measured)
            print(f"[{number}/{len(meets)}] {'.'.join(need)} ({seconds:.0f} s)", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    return Data(guests)
