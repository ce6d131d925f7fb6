# SPDX-License-Identifier: GPL-2.0
"""Give each running command a folder that no other writes to."""

import contextlib
import fcntl
import itertools
from collections.abc import Iterator
from pathlib import Path

from . import BUILD

LOGS = BUILD / "logs"


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Hold `folder`. While another command does, take FOLDER.2, and so on."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        name = folder.name if number == 1 else f"{folder.name}.{number}"
        with folder.with_name(f".{name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            folder.with_name(name).mkdir(exist_ok=True)
            yield folder.with_name(name)
            return
