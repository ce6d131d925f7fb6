# SPDX-License-Identifier: GPL-2.0
"""What the kernel makes of a command line, by its own objects in a program for the host."""

import itertools
import random
import subprocess
import unittest

from lab import BASE, BUILD

# From 6.18 on, mitigations= decides only for pti=auto, and nothing takes its "off" back.
HAS_VECTORS = "6.18" in BASE.lineage

CPUS = {
    "haswell": "meltdown pge pcid invpcid",
    "sandybridge": "meltdown pge pcid",
    "nehalem": "meltdown pge",
    "epyc": "amd pge pcid invpcid",
    "fred": "pge pcid invpcid fred",
}
DEFAULT = {
    **{"mode": "on", "pcid": "yes", "invpcid": "yes", "flush": "auto", "extra_cr3": "0"},
    **{"global": "entry", "user_global": "off", "entry": "direct", "exempt": "off"},
}
OFF = {"mode": "off", "flush": "none", "global": "all"}
NO_PCID = {"mode": "nopcid", "pcid": "no", "flush": "none"}
VALUES = {
    "pti": ("on", "off", "auto", "nopcid"),
    "mitigations": ("auto", "auto", "off"),
    "pti_flush": ("auto", "invpcid", "deferred", "ranged"),
    "pti_extra_cr3": ("0", "1", "8"),
    "pti_global": ("auto", "none", "entry", "text"),
    "pti_user_global": ("on", "auto", "off"),
    "pti_entry": ("direct", "trampoline", "hidden"),
    "pti_exempt": ("on", "off"),
}


def decide(line, cpu="haswell"):
    """The settings in force, and each line of the log that says that something is ignored"""
    log = subprocess.check_output([BUILD / "settings", CPUS[cpu], line], text=True)
    *others, report = (each.partition(": ")[2] for each in log.splitlines())
    return dict(word.split("=") for word in report.split()), [n for n in others if "ignored" in n]


def expected(asks, cpu):
    """The manual's rules, for the last value of each parameter"""
    has, pti, entry = CPUS[cpu].split(), asks.get("pti", "auto"), asks.get("pti_entry", "direct")
    on = pti != "off" and (asks.get("mitigations") != "off" or (HAS_VECTORS and pti != "auto"))
    on &= pti != "auto" or "meltdown" in has or entry == "hidden"
    pcid = "pcid" in has and not (on and pti == "nopcid")

    flush = asks.get("pti_flush", "auto")
    flush = "auto" if flush == "invpcid" and "invpcid" not in has else flush
    level = asks.get("pti_global", "auto")
    if level == "auto":
        level = "text" if pti == "auto" and not pcid else "entry"
    if level == "text" and ("amd" in has or entry == "hidden"):
        level = "entry"
    if not on and (entry == "hidden" or "fred" in has):
        entry = "direct"
    return {
        "mode": "off" if not on else "on" if pcid else "nopcid",
        "pcid": "yes" if pcid else "no",
        "invpcid": "yes" if "invpcid" in has else "no",
        "flush": flush if on and pcid else "none",
        "extra_cr3": asks.get("pti_extra_cr3", "0") if on else "0",
        "global": level if on else "all",
        "user_global": asks.get("pti_user_global", "off") if on and not pcid else "off",
        "entry": entry,
        "exempt": asks.get("pti_exempt", "off") if on and entry != "hidden" else "off",
    }


class Cases(unittest.TestCase):
    def check(self, line, changes, *notes, cpu="haswell"):
        with self.subTest(line):
            self.assertEqual(decide(line, cpu), (DEFAULT | changes, list(notes)))

    def test_defaults(self):
        self.check("", {})
        self.check("", OFF, cpu="epyc")
        self.check("", NO_PCID | {"invpcid": "no", "global": "text"}, cpu="nehalem")

    def test_the_last_value_wins(self):
        self.check("nopti pti=on", {}, "pti=off ignored: a later pti=on wins")
        self.check("pti=nopcid pti=on", {}, "pti=nopcid ignored: a later pti=on wins")
        for name, key, first, last in (
            ("pti_flush", "flush", "invpcid", "deferred"),
            ("pti_extra_cr3", "extra_cr3", "1", "8"),
            ("pti_global", "global", "none", "text"),
            ("pti_user_global", "user_global", "on", "off"),
            ("pti_entry", "entry", "trampoline", "hidden"),
            ("pti_exempt", "exempt", "off", "on"),
        ):
            note = f"{name}={first} ignored: a later {name}={last} wins"
            self.check(f"{name}={first} {name}={last}", {key: last}, note)

    def test_off_keeps_pcid(self):
        for line in ("pti=nopcid pti=off", "pti=nopcid nopti"):
            self.check(line, OFF, "pti=nopcid ignored: a later pti=off wins")

    def test_mitigations_follow_the_base(self):
        for line in ("pti=nopcid mitigations=off", "mitigations=off pti=nopcid"):
            if HAS_VECTORS:
                self.check(line, NO_PCID)
            else:
                self.check(line, OFF, "pti=nopcid ignored: mitigations=off wins")
        self.check("mitigations=off", OFF)
        self.check("mitigations=auto,no_user_user", {})
        for line in ("mitigations=auto,no_user_kernel", "mitigations=off mitigations=auto"):
            self.check(line, OFF if HAS_VECTORS else {})

    def test_a_bad_value_is_named_and_changes_nothing(self):
        for name, bad, choices in (
            ("pti", "of", "auto, on, off or nopcid"),
            ("pti_flush", "none", "auto, invpcid, deferred or ranged"),
            ("pti_extra_cr3", "9", "0 to 8"),
            ("pti_extra_cr3", "-1", "0 to 8"),
            ("pti_global", "all", "auto, none, entry or text"),
            ("pti_user_global", "1", "off, on or auto"),
            ("pti_entry", "on", "direct, trampoline or hidden"),
            ("pti_exempt", "1", "off or on"),
        ):
            good = f"{name}={VALUES[name][-1]}"
            notes = [f"{name}={value} ignored: not {choices}" for value in (bad, "")]
            self.check(f"{good} {name}={bad} {name}", decide(good)[0], *notes)

    def test_what_needs_pti(self):
        for word in ("flush=ranged", "extra_cr3=2", "global=none", "user_global=on", "exempt=on"):
            self.check(f"pti_{word} pti=off", OFF, f"pti_{word} ignored: PTI is off")
        self.check("pti_user_global=auto nopti", OFF, "pti_user_global=auto ignored: PTI is off")
        self.check("pti_entry=hidden pti=off", OFF, "pti_entry=hidden ignored: PTI is off")

    def test_what_needs_something_of_the_cpu(self):
        self.check(
            "nopcid pti=on pti_flush=invpcid",
            NO_PCID,
            "pti_flush=invpcid ignored: there is no PCID",
        )
        self.check(
            "pti_flush=invpcid noinvpcid",
            {"invpcid": "no"},
            "pti_flush=invpcid ignored: there is no INVPCID",
        )
        for word in ("pti_user_global=on", "pti_user_global=auto"):
            self.check(word, {}, f"{word} ignored: PCID already keeps user entries")
        self.check(
            "pti=on pti_global=text",
            {},
            "pti_global=text ignored: AMD CPUs may not tolerate it",
            cpu="epyc",
        )
        notes = [] if "7.3" in BASE.lineage else ["fred=on ignored: FRED does not work with PTI."]
        self.check("pti=on", {}, *notes, cpu="fred")
        self.check(
            "pti_entry=trampoline",
            OFF,
            "pti_entry=trampoline ignored: FRED has its own entry",
            cpu="fred",
        )

    def test_hidden_entry_wins_in_any_order(self):
        notes = [
            f"pti_{word} ignored: pti_entry=hidden wins" for word in ("global=text", "exempt=on")
        ]
        for words in itertools.permutations(
            ["pti_entry=hidden", "pti_global=text", "pti_exempt=on"]
        ):
            self.check(" ".join(words), {"entry": "hidden"}, *notes)
        self.check("pti_entry=hidden", {"entry": "hidden"}, cpu="epyc")

    def test_random_lines(self):
        """No request that has no effect goes without a word."""
        rng = random.Random(1)
        for _ in range(2000):
            names = rng.choices(list(VALUES), k=rng.randint(1, 8))
            pairs = [(name, rng.choice(VALUES[name])) for name in names]
            line, cpu = " ".join(map("=".join, pairs)), rng.choice(list(CPUS))
            settings, notes = decide(line, cpu)
            if HAS_VECTORS and ("mitigations", "off") in pairs:
                pairs.append(("mitigations", "off"))
            self.assertEqual(settings, expected(dict(pairs), cpu), (cpu, line))
            for name, value in dict(pairs).items():
                if name.startswith("pti_") and value not in ("auto", settings[name[4:]]):
                    self.assertRegex("\n".join(notes), f"(?m)^{name}={value} ignored", (cpu, line))
