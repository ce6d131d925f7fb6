# SPDX-License-Identifier: GPL-2.0
"""The build's check that a template for the alias area refers to nothing outside."""

import subprocess
import tempfile
import unittest

from lab import TOP

TEXT = '.section .entry.text, "ax"\n'
ALTERNATIVE = '.section .altinstr_replacement, "ax"\n'


def check(source):
    with tempfile.NamedTemporaryFile(suffix=".o") as file:
        subprocess.run(["as", "-o", file.name], input=source + "\n", text=True, check=True)
        relocations = subprocess.check_output(["readelf", "-rW", file.name], text=True)
    argv = ["awk", "-v", "object=x.o", "-f", TOP / "arch/x86/entry/pti_relocs.awk"]
    done = subprocess.run(argv, input=relocations, capture_output=True, text=True)
    return done.returncode, done.stderr


class Relocations(unittest.TestCase):
    def test_references_within_pass(self):
        source = f"{TEXT}1: jmp 1b\n{ALTERNATIVE}verw 1b(%rip)\n.data\n.quad 1b, outside"
        self.assertEqual(check(source), (0, ""))

    def test_others_fail_by_name(self):
        for source, name in (
            (f"{TEXT}jmp outside", "outside"),
            (f"{TEXT}movq %gs:variable(%rip), %rax", "variable"),
            (f"{TEXT}1: pushq $1b", ".entry.text"),
            (f"{ALTERNATIVE}call outside", "outside"),
            (f"{TEXT}1: nop\n{ALTERNATIVE}pushq $1b", ".entry.text"),
        ):
            with self.subTest(source):
                message = f"x.o: a template for the alias area refers to {name}\n"
                self.assertEqual(check(source), (1, message))
