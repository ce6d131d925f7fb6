# SPDX-License-Identifier: GPL-2.0
"""Reading matrix.toml."""

import itertools
import tempfile
import unittest
from pathlib import Path

from lab import LAB, LabError, guest, matrix
from lab.results import Result

RUN = '[[run]]\nname = "a"\ntests = "x86/pti"\n'


def load(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.toml"
        path.write_text(text)
        return matrix.load(path)


class Loading(unittest.TestCase):
    def test_lists_multiply(self):
        cells = load(RUN + 'cpu = ["nehalem", "epyc"]\npti = ["on", "off"]\n').cells
        names = ["a.nehalem.pti=on", "a.nehalem.pti=off", "a.epyc.pti=on", "a.epyc.pti=off"]
        self.assertEqual([cell.name for cell in cells], names)

    def test_each_mode(self):
        cells = load('modes = ["", "b c"]\n' + RUN + 'append = "a"\neach_mode = true').cells
        self.assertEqual([cell.machine.append for cell in cells], ["a", "a b c"])

    def test_any_order(self):
        cells = load(RUN + 'append = "a b"\nany_order = true').cells
        self.assertEqual([cell.machine.append for cell in cells], ["a b", "b a"])

    def test_a_skip_is_not_expected_with_the_parameter_that_it_lacks(self):
        plan = load(RUN + '[[expect]]\ntests = "t"\noutcome = "skip"\ncause = "c"\nwithout = "a=1"')
        for append, outcome in (("", "skip"), ("a=10", "skip"), ("b a=1", "fail")):
            result = plan.apply_expectations(Result("t", "skip"), guest.Machine(append=append))
            self.assertEqual(result.outcome, outcome, append)

    def test_slow_runs_are_kept_apart(self):
        plan = load(RUN + "full = true\n")
        self.assertEqual((len(plan.cells), len(plan.full_cells)), (0, 1))

    def test_mistakes_are_named(self):
        for text, message in (
            (RUN + 'cpus = "epyc"', "run 1: unknown key 'cpus'"),
            (RUN + 'cpu = "z80"', "run 1: CPU=z80 is not valid"),
            (RUN + 'firmware = "rom"', "run 1: firmware=rom is not valid"),
            (RUN + "each_mode = true", "checks nothing"),
            (RUN + "cpu = []", "checks nothing"),
            ('[[run]]\nname = "a"', "checks nothing"),
            (RUN + RUN, "two guests"),
            (RUN + '[[expect]]\ntests = "*"\noutcome = "skip"', "'cause' is missing"),
            (RUN + '[[expect]]\ntests = "*"\noutcome = "ok"\ncause = ""', "outcome=ok"),
            (RUN + "cpu = ", "cannot read"),
        ):
            with self.subTest(message), self.assertRaisesRegex(LabError, message):
                load(text)

    def test_real_matrix_has_every_cpu_in_every_mode(self):
        cells = matrix.load(LAB / "matrix.toml").cells
        covered = {(c.machine.cpu, c.machine.pti) for c in cells if "x86/pti" in c.tests}
        self.assertLessEqual(set(itertools.product(guest.cpus(), guest.PTI_MODES)), covered)
