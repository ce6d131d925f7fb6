# SPDX-License-Identifier: GPL-2.0
"""The verdict on a guest, from saved logs and damaged copies of them."""

import dataclasses
import unittest

from lab import LAB
from lab.guest import Transcript, has_triple_fault
from lab.machine import Machine
from lab.matrix import Cell, Expectation, Matrix
from lab.results import summary
from lab.steps import Step


def saved(name):
    return (LAB / "tests/logs" / name).read_text()


def step(name, text, status=0):
    return f"## begin {name} at 1.00\n{text}\n## end {status} at 2.50\n"


PASSING = saved("passing.log")
GOOD = Transcript(
    console="x86/pti: mode=on\nRETBleed: WARNING: this is no kernel warning\n",
    output=step("x86/pti", PASSING),
    status="cpu GenuineIntel pcid invpcid\nexit 0 tainted 0\n",
)
CELL = Cell("test", Machine(pti="on"), (Step("x86/pti"),))
CASE = "x86/pti:exit_flush_test:exit.iret.flushes"
CASE_LINE = "# ok 2 exit.iret.flushes\n"
PROGRAM_LINE = "ok 1 selftests: x86/pti: exit_flush_test\n"


def judge(cell=CELL, expectations=(), **changes):
    return Matrix([], [], list(expectations)).judge(cell, dataclasses.replace(GOOD, **changes))


def failures(*args, **changes):
    return {r.name: r.detail for r in judge(*args, **changes) if r.outcome == "fail"}


def output_with(old, new):
    assert old in GOOD.output
    return GOOD.output.replace(old, new)


def old_style(body):
    return step("x86/pti", f"TAP version 13\n1..1\n{body}ok 1 selftests: x86: old\n")


class Guest(unittest.TestCase):
    def test_good_log_passes(self):
        self.assertEqual(summary(judge()), "6 passed, 0 failed, 0 skipped")

    def test_the_runner_s_status_counts_unless_a_failed_test_explains_it(self):
        failing = PASSING.replace(CASE_LINE, CASE_LINE.replace("ok", "not ok"))
        self.assertEqual(list(failures(output=step("x86/pti", failing, 1))), [CASE])
        self.assertIn("x86/pti", failures(output=step("x86/pti", failing, 2)))
        self.assertIn("x86/pti", failures(output=step("x86/pti", PASSING, 1)))

    def test_saved_panic(self):
        found = failures(console=saved("panic.log"), status="cpu GenuineIntel pcid invpcid\n")
        self.assertIn("Kernel panic", found["guest"])

    def test_trouble_on_the_console(self):
        for line in (
            "WARNING: CPU: 1 PID: 40 at arch/x86/mm/tlb.c:525 switch_mm_irqs_off",
            "[    1.5] WARNING: possible recursive locking detected",
            "BUG: using smp_processor_id() in preemptible [00000000] code",
            "Oops: general protection fault: 0000 [#1] SMP PTI",
            "rcu: INFO: rcu_sched detected stalls on CPUs/tasks:",
        ):
            self.assertIn(failures(console=f"boot\n{line}\n")["guest"], line)

    def test_bad_endings(self):
        cpu = "cpu GenuineIntel pcid invpcid\n"
        self.assertIn("out of time", failures(timed_out=True)["guest"])
        self.assertIn("triple fault", failures(triple_fault=True)["guest"])
        self.assertIn("no such CPU", failures(qemu_error="no such CPU")["guest"])
        self.assertIn("stopped before", failures(status=cpu)["guest"])
        self.assertIn("stopped before", failures(status=cpu + "exit 0 tainted 0")["guest"])
        self.assertIn("tainted", failures(status=cpu + "exit 0 tainted 512\n")["guest"])
        self.assertIn("exit status 3", failures(status=cpu + "exit 3 tainted 0\n")["guest"])

    def test_triple_faults_of_the_kernel_alone(self):
        reset, fault = "CPU Reset (CPU 0)\nEFER={:016x}\n", "Triple fault\n"
        self.assertTrue(has_triple_fault(reset.format(0) + fault + reset.format(0xD01)))
        self.assertFalse(has_triple_fault(fault + reset.format(0) + reset.format(0xD01)))

    def test_cpu_without_pcid(self):
        found = failures(status="cpu GenuineIntel\nexit 0 tainted 0\n")
        self.assertIn("should be 'GenuineIntel pcid invpcid'", found["guest"])

    def test_prints_takes_whole_lines(self):
        cell = dataclasses.replace(CELL, prints=("x86/pti: mode=on", "x86/pti: mode=o"))
        self.assertEqual(list(failures(cell)), ["prints 'x86/pti: mode=o'"])


class Output(unittest.TestCase):
    def test_log_cut_off_anywhere_fails(self):
        lines = GOOD.output.splitlines(keepends=True)
        for length in range(len(lines)):
            self.assertIn("x86/pti", failures(output="".join(lines[:length])), length)
        lines = PASSING.splitlines(keepends=True)
        for length in range(len(lines)):
            self.assertIn("kselftest", failures(output=step("x86/pti", "".join(lines[:length]))))

    def test_a_guest_that_still_runs_has_only_failed_what_it_has_reported(self):
        lines = GOOD.output.splitlines(keepends=True)
        for length in range(len(lines)):
            self.assertFalse(failures(output="".join(lines[:length]), status="", running=True))
        output = output_with(CASE_LINE, CASE_LINE.replace("ok", "not ok")).partition("## end")[0]
        self.assertEqual(list(failures(output=output, status="", running=True)), [CASE])
        self.assertIn("guest", failures(console="BUG: it is\n", running=True))

    def test_a_program_that_hangs_keeps_the_cases_that_it_has_failed(self):
        failed = CASE_LINE.replace("ok", "not ok")
        output = output_with(CASE_LINE, failed).partition(PROGRAM_LINE)[0]
        self.assertIn(CASE, failures(output=output, timed_out=True))

        name = "x86/pti:exit_flush_test"
        alone = dataclasses.replace(CELL, steps=(Step(name),))
        output = f"## begin {name} at 1.00\n1..3\n{failed[2:]}not ok 3 exit.sys"
        self.assertEqual(list(failures(alone, output=output, status="", running=True)), [CASE])

    def test_zero_tests(self):
        self.assertIn("kselftest", failures(output=step("x86/pti", "TAP version 13\n1..0\n")))

    def test_failed_case(self):
        output = output_with(CASE_LINE, CASE_LINE.replace("ok", "not ok"))
        self.assertEqual(list(failures(output=output)), [CASE])

    def test_a_failed_case_has_its_own_last_words(self):
        said = [f"exit_flush_test.c:{n}:flushes:line {n}" for n in range(4)]
        lines = "".join(f"# # {line}\n" for line in said) + "# exit_flush_test: mmap: No memory\n"
        output = output_with("# #            OK  exit.iret", lines + "# #          FAIL  exit.iret")
        output = output.replace("# ok ", "# not ok ", 2)
        expected = f"{said[2]} | {said[3]} | exit_flush_test: mmap: No memory"
        first = "x86/pti:exit_flush_test:exit.sysret.flushes"
        self.assertEqual(failures(output=output), {first: "", CASE: expected})
        output = output.replace("# ok 3", "# not ok 3")
        self.assertEqual(failures(output=output)["x86/pti:exit_flush_test:exit.espfix.flushes"], "")

    def test_missing_case(self):
        found = failures(output=output_with(CASE_LINE, ""))
        self.assertEqual(found, {"x86/pti:exit_flush_test": "2 of 3 cases reported"})

    def test_program_that_fails_after_its_cases(self):
        output = output_with(PROGRAM_LINE, f"not {PROGRAM_LINE.strip()} # TIMEOUT 45 seconds\n")
        self.assertEqual(failures(output=output), {"x86/pti:exit_flush_test": "TIMEOUT 45 seconds"})

    def test_program_without_cases(self):
        self.assertEqual(failures(output=old_style("# [SKIP]\tone\n# [OK]\tanother\n")), {})
        self.assertIn("unexpected skip", failures(output=old_style("# [SKIP]\tall\n"))["x86:old"])
        self.assertIn("no case", failures(output=old_style("# 1..2\n"))["x86:old"])


class Checks(unittest.TestCase):
    FIRST, SECOND = Step("a", ("a",), ("one",)), Step("b", ("b",), ("two",), status=1)

    def failures(self, output, *steps, **changes):
        cell = dataclasses.replace(CELL, steps=steps or (self.FIRST, self.SECOND))
        return failures(cell, output=output, **changes)

    def test_each_has_its_own_status_and_lines(self):
        self.assertFalse(self.failures(step("a", "one") + step("b", "two", 1)))
        found = self.failures(step("a", "two", 1) + step("b", "one"))
        self.assertEqual(list(found), ["a", "a prints 'one'", "b", "b prints 'two'"])

    def test_a_failure_is_quoted(self):
        for text, quoted in (("one\nlast", "last"), ("one\nx: FAIL\nlast", "x: FAIL")):
            found = self.failures(step("a", text, 3), self.FIRST)
            self.assertEqual(found, {"a": f"exit status 3: {quoted}"})

    def test_one_that_is_missing_or_cut_off_fails(self):
        for rest in ("", "## begin b at 3.00\ntwo\n"):
            self.assertEqual(self.failures(step("a", "one") + rest), {"b": "it did not end"})

    def test_the_firmware_may_have_written_on_its_first_line(self):
        self.assertFalse(self.failures("\x1b[2J\x1b[01;01H" + step("a", "one"), self.FIRST))

    def test_one_that_does_not_return_must_begin(self):
        last = dataclasses.replace(self.FIRST, needs=("no-return",))
        self.assertFalse(self.failures("## begin a at 1.00\none\n", last))
        self.assertIn("a", self.failures("one\n", last))

    def test_a_selftest_by_itself_is_judged_by_its_cases_and_its_status(self):
        test = Step("x86:t")
        for text, status, expected in (
            ("1..2\nok 1 a\nok 2 b", 0, {}),
            ("1..2\nok 1 a\nnot ok 2 b", 1, {"x86:t:b": ""}),
            ("1..2\nok 1 a", 0, {"x86:t": "1 of 2 cases reported"}),
            ("1..1\nok 1 a", 139, {"x86:t": "exit status 139: ok 1 a"}),
            ("1..0 # SKIP why", 4, {"x86:t": "unexpected skip: 1..0 # SKIP why"}),
        ):
            self.assertEqual(self.failures(step("x86:t", text, status), test), expected)

    def test_only_the_planned_panic_is_allowed(self):
        planned, output = "Kernel panic - not syncing: sysrq triggered crash\n", step("a", "one")
        kdump = dataclasses.replace(self.FIRST, needs=("panic",))
        self.assertFalse(self.failures(output, kdump, console=planned))
        self.assertIn("guest", self.failures(output, kdump, console=2 * planned))
        self.assertIn("guest", self.failures(output, self.FIRST, console=planned))


class Expectations(unittest.TestCase):
    SKIPPED = output_with(CASE_LINE, CASE_LINE.strip() + " # SKIP no reason\n")
    FAILED = output_with(CASE_LINE, CASE_LINE.replace("ok", "not ok"))

    def expect(self, outcome, **when):
        return [Expectation(["*:exit.iret.*"], outcome, "why", when)]

    def test_skip_must_be_expected_on_this_machine(self):
        unexpected = {CASE: "unexpected skip: no reason"}
        self.assertEqual(failures(output=self.SKIPPED), unexpected)
        elsewhere = self.expect("skip", pti=["off"])
        self.assertEqual(failures(CELL, elsewhere, output=self.SKIPPED), unexpected)
        results = judge(CELL, self.expect("skip", pti=["on"]), output=self.SKIPPED)
        self.assertEqual(summary(results), "5 passed, 0 failed, 1 skipped")

    def test_expected_skip_excuses_no_failure(self):
        self.assertIn(CASE, failures(CELL, self.expect("skip"), output=self.FAILED))

    def test_known_failure_is_no_pass(self):
        results = judge(CELL, self.expect("fail"), output=self.FAILED)
        self.assertEqual(summary(results), "5 passed, 0 failed, 1 skipped")
        self.assertIn("lists it as failing", failures(CELL, self.expect("fail"))[CASE])
