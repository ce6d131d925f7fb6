# SPDX-License-Identifier: GPL-2.0
"""Make up the words of a mix. guest/mix/ says what they mean."""

import random
import re

# Each operation, and its largest size. Those that take a page fault or two for each page are
# kept small, for their flushes are all alike.
OPERATIONS = {
    **dict.fromkeys(("guard", "protect", "drop", "punch", "anon", "table", "file"), 64),
    **dict.fromkeys(("private", "populate", "move", "store", "scatter", "fork", "spawn"), 64),
    **dict.fromkeys(("cow", "wake", "call"), 8),
    **{"huge": 4, "read": 512, "switch": 512},
}
# The sizes at which a policy changes its mind, and the working sets that fill a TLB
SIZES = (1, 1, 1, 2, 3, 4, 8, 9, 16, 33, 34, 256, 512)
WORKING_SETS = (0, 0, 0, 8, 32, 128, 256, 512, 1024, 1536)
MOST_WORK, MOST_OPERATIONS = 2048, 4
SETTINGS = ("work", "thread", "preempt")


def name_of(word: str) -> str:
    return re.sub(r"\d+$", "", word)


def number_of(word: str) -> int:
    return int(word.removeprefix(name_of(word)))


def kind_of(recipe: str) -> frozenset[str]:
    return frozenset(map(name_of, recipe.split())).intersection(OPERATIONS)


def new_word(name: str, rng: random.Random) -> str:
    if name == "work":
        number = rng.choice((*WORKING_SETS, rng.randint(0, MOST_WORK)))
    elif name == "thread":
        number = rng.choice((0, 0, 0, 1, 2, 2))
    elif name == "preempt":
        number = rng.choice((0, 0, 0, 1))
    else:
        most = OPERATIONS[name]
        number = rng.choice([*(size for size in SIZES if size <= most), rng.randint(1, most)])
    return f"{name}{number}"


def new_operation(rng: random.Random) -> str:
    return new_word(rng.choice([*OPERATIONS, "read", "read"]), rng)


def joined(operations: list[str], settings: list[str]) -> str:
    """A setting of 0 is left out, but for the working set. So each recipe has a space."""
    return " ".join([*operations, *(w for w in settings if w not in ("thread0", "preempt0"))])


def from_seed(seed: int) -> str:
    rng = random.Random(seed)
    operations = [new_operation(rng) for _ in range(rng.choice((1, 1, 2, 2, 3)))]
    return joined(operations, [new_word(name, rng) for name in SETTINGS])


def neighbour(recipe: str, rng: random.Random) -> str:
    """The same with one word changed, added or dropped"""
    operations = [word for word in recipe.split() if name_of(word) in OPERATIONS]
    settings = {name: f"{name}0" for name in SETTINGS}
    settings |= {name_of(word): word for word in recipe.split() if name_of(word) in SETTINGS}
    at = rng.randrange(len(operations))
    change = rng.choice((*SETTINGS, "work", "size", "size", "operation", "add", "drop", "drop"))
    if change in SETTINGS:
        settings[change] = new_word(change, rng)
    elif change == "drop" and len(operations) > 1:
        del operations[at]
    elif change == "add" and len(operations) < MOST_OPERATIONS:
        operations.insert(at, new_operation(rng))
    elif change == "operation":
        operations[at] = new_operation(rng)
    else:
        operations[at] = new_word(name_of(operations[at]), rng)
    return joined(operations, [*settings.values()])
