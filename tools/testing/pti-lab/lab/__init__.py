# SPDX-License-Identifier: GPL-2.0
"""The host side of the test lab."""

from pathlib import Path

from . import base

LAB = Path(__file__).resolve().parent.parent
TOP = base.TOP
BASE = base.named()
BUILD = BASE.build


class LabError(Exception):
    """A mistake that the user can correct. The message says how."""
