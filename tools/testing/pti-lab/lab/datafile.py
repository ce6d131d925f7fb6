# SPDX-License-Identifier: GPL-2.0
"""Read the lab's TOML files strictly, so that a typing error cannot drop a check.

Any table can depend on the base. With `since = "6.18"` it counts from that base on, and with
`before` only until then. A key like `"6.18" = { ... }` replaces other keys from that base on.
"""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import BASE, LabError, base

Table = dict[str, Any]


def is_for(value: Any, lineage: list[str]) -> bool:
    if not isinstance(value, dict):
        return True
    return all(
        (one_of(key, value[key], base.NAMES) in lineage) == (key == "since")
        for key in value.keys() & {"since", "before"}
    )


def for_base(value: Any, lineage: list[str]) -> Any:
    if isinstance(value, list):
        return [for_base(each, lineage) for each in value if is_for(each, lineage)]
    if not isinstance(value, dict):
        return value
    for name in lineage:
        value = value | value.get(name, {})
    return {
        key: for_base(each, lineage)
        for key, each in value.items()
        if key not in ("since", "before", *base.NAMES) and is_for(each, lineage)
    }


def load(path: Path) -> Table:
    try:
        return dict(for_base(tomllib.loads(path.read_text(encoding="utf-8-sig")), BASE.lineage))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise LabError(f"cannot read {path}: {error}") from error


def check_keys(table: Table, where: str, required: Iterable[str], optional: Iterable[str]) -> None:
    known = [*required, *optional]
    for key in table:
        if key not in known:
            raise LabError(f"{where}: unknown key '{key}'; the keys are {', '.join(known)}")
    for key in required:
        if key not in table:
            raise LabError(f"{where}: '{key}' is missing")


def one_of(name: str, value: str, choices: Iterable[str]) -> str:
    if value not in choices:
        raise LabError(f"{name}={value} is not valid; use one of {', '.join(choices)}")
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def number(table: Table, key: str, where: str, default: int = 0) -> int:
    value = table.get(key, default)
    if not isinstance(value, int) or value < 0:
        raise LabError(f"{where}: {key} = {value!r} is not a whole number")
    return value
