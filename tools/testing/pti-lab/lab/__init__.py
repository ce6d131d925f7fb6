# SPDX-License-Identifier: GPL-2.0
"""The host side of the test lab."""

from pathlib import Path

LAB = Path(__file__).resolve().parent.parent
TOP = LAB.parents[2]
BUILD = TOP / "build"


class LabError(Exception):
    """A mistake that the user can correct. The message says how."""
