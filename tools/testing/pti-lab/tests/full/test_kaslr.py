# SPDX-License-Identifier: GPL-2.0
"""What user mode has mapped, across boots that put the kernel in different places."""

import re
import unittest

from lab import guest
from lab.machine import Machine

from .. import LOGS

COMMAND = """
grep ' _text$' /proc/kallsyms
/kselftest/x86/pti/hidden_test -t pages
"""
BOOTS = 3


def boots(entry):
    """The bases that the kernel had, and the digests of the user-mapped text and IDT."""
    machine = Machine(pti="on", append=f"pti_entry={entry}")
    bases, digests = set(), set()
    for number in range(BOOTS):
        logs = LOGS / f"{entry}.{number}"
        output = guest.boot(machine, COMMAND, logs, 120).output
        found = re.search(r"(\w+) T _text.*digest (\w+).*pass:1 fail:0", output, re.DOTALL)
        bases.add(found[1])
        digests.add(found[2])
    return bases, digests


class AcrossBoots(unittest.TestCase):
    def test_hidden_is_always_the_same(self):
        bases, digests = boots("hidden")
        self.assertGreater(len(bases), 1, "KASLR did not move the kernel")
        self.assertEqual(len(digests), 1)

    def test_direct_follows_the_kernel(self):
        bases, digests = boots("direct")
        self.assertGreater(len(bases), 1, "KASLR did not move the kernel")
        self.assertGreaterEqual(len(digests), len(bases))
