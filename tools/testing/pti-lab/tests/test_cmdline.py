# SPDX-License-Identifier: GPL-2.0
"""The kernel, ptictl and the selftests read a command line alike.

Many generated lines go through the kernel's own parsers, built for the host. A few long
ones are booted, which also checks what this file adds to those parsers.
"""

import ctypes
import itertools
import json
import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from lab import BASE, BUILD, LAB, TOP, guest
from lab.machine import Machine
from lab.results import guest_trouble

from . import LOGS, spellings
from .spellings import FLAGS, NAMES, WORDS

SHIMS = LAB / "tests/shims"
PTICTL = TOP / "tools/arch/x86/ptictl"
SELFTESTS = BUILD / "linux/tools/testing/selftests/x86/pti"
PARSERS = ["lib/cmdline.c", "lib/ctype.c", "lib/kstrtox.c", "arch/x86/lib/cmdline.c"]
FEATURES = {"nopcid": (b"pcid", 4 * 32 + 17), "noinvpcid": (b"invpcid", 9 * 32 + 10)}
VECTORS = b"no_user_kernel no_user_user no_guest_host no_guest_guest no_cross_thread".split()
BOOTCONFIG = b'kernel.pti = "on"\n# Parameters from bootloader:\n# '
# A value can have a newline in it.
REFUSAL = re.compile(r"x86/pti: (\w+)=(?:(?!x86/pti: ).)*? ignored: not ", re.DOTALL)


def library(path, exports, *arguments):
    """Build and load a library of the functions in `exports`, and what they need."""
    script = path.with_suffix(".map")
    script.write_text(f"{{ global: {'; '.join(exports)}; local: *; }};")
    options = ["-shared", "-fPIC", "-funsigned-char", "-D_GNU_SOURCE", "-ffunction-sections"]
    options += ["-Wl,--gc-sections", f"-Wl,--version-script={script}"]
    subprocess.run(["gcc", *options, "-o", path, *arguments], check=True)
    return ctypes.CDLL(str(path))


def reader(path, *arguments):
    describe = library(path, ["describe"], *arguments).describe
    describe.restype = ctypes.c_char_p
    return lambda *files_and_lean: describe(*files_and_lean).decode()


def drops_user_kernel(value):
    """As mitigations_parse_cmdline() reads attack vectors"""
    general = re.match(rb"auto,nosmt|auto|off|", value)[0]
    first, *vectors = value.removeprefix(general).split(b",")
    known = itertools.takewhile(VECTORS.__contains__, () if first else vectors)
    return general == b"off" or b"no_user_kernel" in known


class Kernel:
    """The kernel's parsers from build/linux, and what its handlers do with their results."""

    def __init__(self, folder):
        linux = BUILD / "linux"
        sources = [linux / name for name in PARSERS]
        for source in sources:
            for header in re.findall(r"#include <(.*)>", source.read_text()):
                (folder / header).parent.mkdir(exist_ok=True)
                (folder / header).touch()
        # The C library needs the first to be real, and the parsers the others.
        (folder / "linux/errno.h").unlink()
        for header in ("linux/args.h", "linux/ctype.h"):
            (folder / header).write_text((linux / "include" / header).read_text())
        self.lib = library(
            *(folder / "kernel.so", ["next_arg", "kstrtouint", "cmdline_find_option"]),
            *("-DEXPORT_SYMBOL(name)=", "-DIS_ENABLED(option)=0"),
            *(f"-I{folder}", "-include", SHIMS / "kernel.h", *sources),
        )
        self.lib.next_arg.restype = ctypes.POINTER(ctypes.c_char)

    def parameters(self, line):
        # Blanks in front come out as a parameter without a name, which is none of ours.
        text = ctypes.create_string_buffer(line)
        rest, name, value = text, ctypes.c_char_p(), ctypes.c_char_p()
        while rest[0] != b"\0":
            rest = self.lib.next_arg(rest, ctypes.byref(name), ctypes.byref(value))
            if (name.value, value.value) == (b"--", None):
                return
            yield name.value.decode("latin-1").replace("-", "_"), value.value

    def number(self, text):
        result = ctypes.c_uint()
        return None if self.lib.kstrtouint(text, 10, ctypes.byref(result)) else result.value

    def valid(self, name, value, lean=True):
        """The word of WORDS that `value` stands for, or None."""
        word = (value or b"").decode("latin-1")
        if name == "pti_extra_cr3":
            word = str(self.number(value or b""))
        known = lean or (not name.startswith("pti_") and word != "nopcid")
        return word if known and word in WORDS[name] else None

    def cleared(self, line):
        value = ctypes.create_string_buffer(128)
        found = self.lib.cmdline_find_option(line, b"clearcpuid", value, len(value)) > 0
        items = value.value.split(b",") if found else []
        return {*items, *map(self.number, items)}

    def describe(self, line, lean):
        asks = {name: words[0] for name, words in WORDS.items()}
        cleared = self.cleared(line)
        off = {flag: not cleared.isdisjoint(names) for flag, names in FEATURES.items()}
        for name, value in self.parameters(line):
            if name == "mitigations" and "6.18" in BASE.lineage:
                asks[name] = "off" if drops_user_kernel(value or b"") else asks[name]
            elif name in WORDS:
                asks[name] = self.valid(name, value, lean) or asks[name]
            elif name == "nopti":
                asks["pti"] = "off"
            elif name in off:
                off[name] |= value is None
        words = [*asks.values(), *(str(int(each)) for each in off.values())]
        return " ".join(words).replace(",nosmt", "")


class Readers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.kernel = Kernel(folder)
        cls.ptictl = staticmethod(
            reader(
                *(folder / "ptictl.so", f"-I{PTICTL}", SHIMS / "ptictl_request.c"),
                *("-Wl,--wrap=read_text", f'-DRELEASE="{BASE.name}.0"'),
                *(PTICTL / name for name in ("cmdline.c", "json.c", "request.c", "util.c")),
            )
        )
        cls.selftests = staticmethod(
            reader(
                *(folder / "selftests.so", f"-I{SELFTESTS}", SHIMS / "selftests_request.c"),
                "-Wl,--wrap=fopen",
                *(SELFTESTS / "lib" / name for name in ("cmdline.c", "system.c")),
            )
        )

    def agree(self, line, lean=True, extra=b""):
        """`extra` is what bootconfig puts in front of `line`, as init/main.c does."""
        want = self.kernel.describe(line, lean)
        files = (extra + line, BOOTCONFIG + line if extra else None)
        self.assertEqual(self.ptictl(*files, lean), want, f"ptictl, of {files}")
        self.assertEqual(self.selftests(*files, lean), want, f"the selftests, of {files}")
        return want.split()

    def test_known_spellings(self):
        for line, name, want in (
            (b"pti_extra_cr3=08", "pti_extra_cr3", "8"),
            (b"pti_extra_cr3=+3", "pti_extra_cr3", "3"),
            (b"pti_extra_cr3=1 pti_extra_cr3=0x2", "pti_extra_cr3", "1"),
            (b'pti_entry="trampoline"', "pti_entry", "trampoline"),
            (b"pti-flush=ranged", "pti_flush", "ranged"),
            (b'pti=o"n"', "pti", "auto"),
            (b'"pti"=off', "pti", "auto"),
            (b"pti=on\xa0nopti=0", "pti", "off"),
            (b'pti=on "--" pti=off', "pti", "on"),
            (b"pti=on __ pti=off", "pti", "off"),
        ):
            with self.subTest(line):
                self.assertEqual(self.agree(line)[list(WORDS).index(name)], want)

    def test_generated_lines(self):
        rng, seen = random.Random(1), set()
        for number in range(10000):
            line = spellings.line(rng, NAMES, rng.randint(1, 6))
            if number % 3 == 0:
                line = spellings.damaged(rng, line)
            seen |= set(enumerate(self.agree(line, lean=number % 10 > 0)))
        # Each value of each setting came out. "auto,nosmt" counts as "auto".
        self.assertEqual(len(seen), sum(map(len, WORDS.values())) - 1 + 2 * len(FEATURES))

    def test_bootconfig_does_not_count(self):
        rng = random.Random(2)
        extra = b'pti="on" pti_extra_cr3="3" pti_entry="hidden" nopcid clearcpuid=invpcid '
        for _ in range(200):
            self.agree(spellings.line(rng, NAMES, rng.randint(1, 6)), extra=extra)

    def bootable_line(self, rng, names):
        """The kernel dies of over 32 words for init."""
        while True:
            line = spellings.line(rng, names, 60)[:1900]
            found = list(self.kernel.parameters(line))
            ours = sum(name in NAMES for name, _ in found)
            if ours >= 30 and len(found) - ours < 25:
                return line

    def boot(self, number, cpu, line):
        command = """cd /kselftest/x86/pti
            ./mode_test && ./global_test -t sysfs_names_the_level && ptictl status --json"""
        machine = Machine(cpu=cpu, append=os.fsdecode(line))
        transcript = guest.boot(machine, command, LOGS / str(number), 300)
        # clearcpuid= taints the kernel.
        self.assertIn(guest_trouble(transcript), (None, "the kernel is tainted (4)"))
        tests, _, status = transcript.output.partition("\n{")
        self.assertEqual(re.findall(r"Totals: pass:(\d+) fail:0", tests), ["6", "1"], tests)
        return transcript.console, json.loads("{" + status)

    def check_boot(self, number, cpu, line):
        self.agree(line)
        log, status = self.boot(number, cpu, line)

        # The log names each value that the kernel refused, not just the last.
        refused = re.findall(REFUSAL, log)
        ours = [each for each in self.kernel.parameters(line) if each[0].startswith("pti")]
        expected = [each[0] for each in ours if each[0] in WORDS and not self.kernel.valid(*each)]
        self.assertEqual(refused, expected)
        notes = [each["text"] for each in status["advice"] if each["id"] == "ignored"]
        named = [re.match(r"[\w-]+", note)[0].replace("-", "_") for note in notes]
        self.assertEqual([name for name in named if name.startswith("pti")], refused)

        rows = status["in_force"]
        extra = rows.get("extra_cr3", {"value": "0"})["value"]
        self.assertRegex(log, f"x86/pti: mode={rows['pti']['value']} .* extra_cr3={extra} ")
        for name, row in rows.items():
            self.assertNotRegex(row["why"] or "", "does not (say|explain)|after boot", name)

    def test_booted_lines(self):
        lean = [name for name in WORDS if name.startswith("pti_")]
        for number, (cpu, names) in enumerate(
            (
                ("haswell", lean),
                ("epyc", [*lean, "pti", "pti"]),
                ("haswell", [*lean, "mitigations", "clearcpuid"]),
                ("haswell", [*lean, "pti", *FLAGS]),
            )
        ):
            line = self.bootable_line(random.Random(number), names)
            with self.subTest(line):
                self.check_boot(number, cpu, line)
