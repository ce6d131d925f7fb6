# SPDX-License-Identifier: GPL-2.0
"""The kernel that the series is on. scripts/base works that out from BASE= and LINUX_SRC=."""

import functools
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[4]
NAMES = [path.name for path in (TOP / "bases").iterdir()]
# Whoever names a kernel gets only that one tested.
IS_CHOSEN = bool(os.environ.get("BASE") or os.environ.get("LINUX_SRC"))


@dataclass(frozen=True)
class Base:
    # Where its results are
    build: Path
    # The bases from the default one to this one
    lineage: list[str]

    @property
    def name(self) -> str:
        return self.lineage[-1]


@functools.cache
def named(name: str = "") -> Base:
    """Without a name, the one that the user has chosen"""
    env = {**os.environ, "BASE": name, "LINUX_SRC": ""} if name else None
    done = subprocess.run([TOP / "scripts/base"], env=env, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(2)
    build, *lineage = done.stdout.splitlines()
    return Base(Path(build), lineage)
