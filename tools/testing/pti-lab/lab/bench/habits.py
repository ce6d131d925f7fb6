# SPDX-License-Identifier: GPL-2.0
"""Make up mixes whose process changes its habits, for pti_user_global=auto.

Each operation is repeated for a while, and the whole run counts. So every promotion and
demotion is paid for.
"""

import random
from dataclasses import dataclass, replace

from . import recipes

TIMES = (1, 1, 1, 4, 16, 64, 256, 1024, 4096)
CALLS = (4, 8, 16, 24, 32, 48, 64, 128, 256, 384, 512)
CHOICES = {"work": (0, 0, 0, 1, 8, 64), "thread": (0, 0, 0, 1, 2), "resident": (0, 0, 0, 4, 16)}
# In cycles: a run has to span some timer ticks, and a habit to outlast the dearest promotion.
RUN, LONGEST_HABIT = 40_000_000, 20_000_000
FEWEST_ROUNDS = 3
# Rough cycles for an operation, and for each unit of its size
CYCLES = {"call": (0, 1000), "switch": (20_000, 50), "fork": (300_000, 3000), "read": (2000, 600)}
OTHER_CYCLES = (20_000, 5000)


@dataclass(frozen=True)
class Habit:
    word: str
    times: int

    def cycles(self, settings: dict[str, int]) -> int:
        """For one time"""
        fixed, each = CYCLES.get(recipes.name_of(self.word), OTHER_CYCLES)
        between = 50 * settings["work"] + 10_000 * settings["thread"]
        return fixed + each * recipes.number_of(self.word) + between


def new_word(rng: random.Random) -> str:
    """Calls earn a promotion, and switches lose it."""
    name = rng.choice(("call", "call", "switch", rng.choice([*recipes.OPERATIONS])))
    return f"call{rng.choice(CALLS)}" if name == "call" else recipes.new_word(name, rng)


def new_habit(rng: random.Random) -> Habit:
    return Habit(new_word(rng), rng.choice(TIMES))


def joined(habits: list[Habit], settings: dict[str, int]) -> str:
    words, cycles = [], 0
    for habit in habits:
        times = max(1, min(habit.times, LONGEST_HABIT // habit.cycles(settings)))
        words += [habit.word, f"times{times}"] if times > 1 else [habit.word]
        cycles += times * habit.cycles(settings)
    words += [f"{name}{number}" for name, number in settings.items() if number]
    return " ".join([*words, f"rounds{max(FEWEST_ROUNDS, RUN // cycles)}"])


def from_seed(seed: int) -> str:
    rng = random.Random(seed)
    habits = [Habit(f"call{rng.choice(CALLS)}", rng.choice(TIMES))]
    habits += [new_habit(rng) for _ in range(rng.choice((1, 1, 2)))]
    return joined(habits, {name: rng.choice(numbers) for name, numbers in CHOICES.items()})


def parsed(recipe: str) -> tuple[list[Habit], dict[str, int]]:
    habits: list[Habit] = []
    settings = dict.fromkeys(CHOICES, 0)
    for word in recipe.split():
        name = recipes.name_of(word)
        if name in recipes.OPERATIONS:
            habits.append(Habit(word, 1))
        elif name == "times":
            habits[-1] = replace(habits[-1], times=recipes.number_of(word))
        elif name in settings:
            settings[name] = recipes.number_of(word)
    return habits, settings


def neighbour(recipe: str, rng: random.Random) -> str:
    """The same with one habit or setting changed"""
    habits, settings = parsed(recipe)
    at = rng.randrange(len(habits))
    change = rng.choice((*CHOICES, "times", "times", "times", "word", "word", "drop"))
    if change in CHOICES:
        settings[change] = rng.choice(CHOICES[change])
    elif change == "times":
        times = round(habits[at].times * rng.choice((0.25, 0.5, 0.7, 1.5, 2, 4)))
        habits[at] = replace(habits[at], times=times)
    elif change == "drop" and len(habits) > 1:
        del habits[at]
    else:
        habits[at] = replace(habits[at], word=new_word(rng))
    return joined(habits, settings)
