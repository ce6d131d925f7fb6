# SPDX-License-Identifier: GPL-2.0
"""What counts as a kill, and that every mutant still applies."""

import dataclasses
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from lab import BUILD, LAB, TOP, matrix, mutants, workshop
from lab.results import Result

PLAN = matrix.load()
ALL = mutants.load(LAB / "mutants.toml", PLAN)
MUTANT = dataclasses.replace(ALL[0], killed_by=["right:*"])
PASS = [Result("right", "pass")]
KILL = [Result("right", "fail", "stale")]


def verdict(
    mutant=MUTANT, unchanged=PASS, mutated=KILL, control=PASS, build_status=0, image=__file__
):
    """Judge a mutant whose build and guests end as given."""
    plan = mock.Mock()
    plan.run.side_effect = [unchanged, mutated, control]
    built = subprocess.CompletedProcess([], build_status, f"{image}\n", "a compiler error")
    with tempfile.TemporaryDirectory() as logs, mock.patch("subprocess.run", return_value=built):
        result = mutants.job(mutant, workshop.Workshop(plan, Path(logs))).work(Path(logs))[-1]
    return f"{result.outcome} {result.name}: {result.detail}"


class Verdicts(unittest.TestCase):
    def test_kill(self):
        self.assertEqual(verdict(), "pass killed: right: stale")

    def test_survivor(self):
        self.assertEqual(verdict(mutated=PASS), "fail killed: it survived")

    def test_other_failure_is_no_kill(self):
        other = [Result("guest", "fail", "QEMU failed")]
        self.assertEqual(verdict(mutated=other), "fail killed: only by guest: QEMU failed")

    def test_host_trouble_is_no_kill(self):
        anything = dataclasses.replace(MUTANT, killed_by=["*"])
        for detail in ("QEMU failed: no memory", "the guest ran out of time"):
            results = [Result("guest", "fail", detail), Result("prints 'x'", "fail", "it does not")]
            self.assertRegex(verdict(anything, mutated=results), "^fail killed")

    def test_any_of_its_patterns_kills_and_a_time_out_must_be_spelled(self):
        hangs = [Result("guest", "fail", "the guest ran out of time")]
        either = dataclasses.replace(MUTANT, killed_by=[*workshop.failures(hangs), "right:*"])
        self.assertRegex(verdict(either), "^pass killed: right")
        self.assertRegex(verdict(either, mutated=hangs), "^pass killed: guest")

    def test_failing_baseline_is_an_error(self):
        self.assertRegex(verdict(unchanged=KILL), "^fail error.*fails without it")

    def test_build_failure_is_an_error(self):
        self.assertRegex(verdict(build_status=1), "(?s)^fail error.*a compiler error")

    def test_one_without_a_run_must_stop_the_build(self):
        stops = dataclasses.replace(MUTANT, cell=None, killed_by=["build: a compiler*"])
        self.assertEqual(verdict(stops, build_status=1), "pass killed: build: a compiler error")
        self.assertEqual(verdict(stops), "fail killed: it survived")
        other = dataclasses.replace(stops, killed_by=["build: has changed"])
        self.assertRegex(verdict(other, build_status=1), "^fail killed: only by")

    def test_unchanged_kernel_is_an_error(self):
        self.assertRegex(verdict(image=BUILD / "bzImage"), "^fail error.*unchanged kernel")

    def test_stale_mutant_is_an_error(self):
        for change in ({"old": "no such text"}, {"old": "e"}, {"file": "no/such/file"}):
            stale = dataclasses.replace(MUTANT, **change)
            self.assertRegex(verdict(stale), "^fail error.*no longer applies")

    def test_control_must_not_notice(self):
        controlled = dataclasses.replace(MUTANT, control=MUTANT.cell)
        self.assertRegex(verdict(controlled), "^pass")
        self.assertRegex(verdict(controlled, control=KILL), f"^fail survives {MUTANT.cell.name}")

    def test_a_hang_is_cut_short(self):
        plan = mock.Mock(**{"run.return_value": PASS})
        workshop.Workshop(plan, BUILD).run(MUTANT.cell, BUILD, BUILD)
        limits = [call.args[0].timeout for call in plan.run.call_args_list]
        self.assertEqual(limits[0], MUTANT.cell.timeout)
        self.assertLess(limits[1], limits[0])


class RealMutants(unittest.TestCase):
    def test_every_mutant_applies(self):
        for mutant in ALL:
            with self.subTest(mutant.name):
                self.assertNotEqual(mutant.mutated(), workshop.source(mutant.file))

    def test_the_manual_lists_those_that_make_test_misses(self):
        page = (TOP / "docs/hacking.md").read_text()
        listed = re.findall(r"^- `(\S+)`, by `(\S+)`", page, re.MULTILINE)
        slow = [(each.name, each.cell.name) for each in ALL if each.cell in PLAN.full_cells]
        self.assertCountEqual(listed, slow)

    def test_make_installs_bochs_if_one_needs_it(self):
        steps = subprocess.check_output(["make", "-n", "mutants"], cwd=TOP, text=True)
        firmwares = {each.cell.machine.firmware for each in ALL if each.cell}
        self.assertEqual("install-deps bochs" in steps, "bochs" in firmwares)
