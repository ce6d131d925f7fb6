# SPDX-License-Identifier: GPL-2.0
"""Reading the matrix, and what the real one covers."""

import itertools
import re
import tempfile
import unittest
from pathlib import Path

from lab import TOP, LabError, distro, matrix
from lab.machine import PTI_MODES, Machine, cpus
from lab.results import Result

RUN = '[[run]]\nname = "a"\nsteps = "x86/pti"\n'
CHECK = "[check.c]\ncommand = \"echo 'a b'\"\n"
PLAN = matrix.load()


def load(quick=RUN, steps="", skips=""):
    full = RUN.replace('"a"', '"slow"')
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"quick": quick, "full": full, "steps": steps, "skips": skips}.items():
            Path(folder, f"{name}.toml").write_text(text)
        return matrix.load(Path(folder))


class Loading(unittest.TestCase):
    def test_lists_multiply_and_give_names(self):
        plan = load(RUN + 'cpu = ["nehalem", "epyc"]\npti = ["on", "off"]\nsmp = 1')
        names = ["a.nehalem.on", "a.nehalem.off", "a.epyc.on", "a.epyc.off"]
        self.assertEqual([cell.name for cell in plan.cells], names)
        self.assertEqual([cell.name for cell in plan.full_cells], ["slow"])

    def test_each_mode(self):
        cells = load(RUN + 'append = "a"\neach_mode = true', '[modes]\nx = ""\ny = "b c"').cells
        found = {cell.name: cell.machine.append for cell in cells}
        self.assertEqual(found, {"a.x": "a", "a.y": "a b c"})

    def test_any_order(self):
        cells = load(RUN + 'append = "a b"\nany_order = true').cells
        self.assertEqual([cell.machine.append for cell in cells], ["a b", "b a"])

    def test_groups_unfold_and_a_step_runs_once(self):
        run = '[[run]]\nname = "a"\nsteps = ["c", "g"]'
        (cell,) = load(run, '[group]\ng = ["x86:t", "c", "x86"]\n' + CHECK).cells
        calls = ["step c echo 'a b'", "step x86:t /kselftest/x86/t"]
        calls.append("step x86 /kselftest/run_kselftest.sh -o 600 -c x86")
        self.assertEqual(cell.script().splitlines()[-3:], calls)

    def test_a_skip_is_not_expected_with_the_parameter_that_it_lacks(self):
        plan = load(skips='[[expect]]\ntests = "t"\noutcome = "skip"\ncause = "c"\nwithout = "a=1"')
        for append, outcome in (("", "skip"), ("a=10", "skip"), ("b a=1", "fail")):
            result = plan.apply_expectations(Result("t", "skip"), Machine(append=append))
            self.assertEqual(result.outcome, outcome, append)

    def test_kvm_gets_what_needs_no_test_cpu(self):
        runs = '[[run]]\nname = "b"\nsteps = ["c", "x86"]\n[[run]]\nname = "c"\nsteps = "c"\n'
        cells = load(runs + RUN + 'properties = "-nx"', CHECK + 'needs = "test-cpu"').cells
        self.assertEqual(matrix.accelerated(cells, "tcg"), cells)
        (cell,) = matrix.accelerated(cells, "kvm")
        self.assertEqual((cell.machine.accel, [step.name for step in cell.steps]), ("kvm", ["x86"]))

    def test_mistakes_are_named(self):
        expect = '[[expect]]\ntests = "*"\n'
        for files, message in (
            ({"quick": RUN + 'cpus = "epyc"'}, "run 1: unknown key 'cpus'"),
            ({"quick": RUN + 'cpu = "z80"'}, "run 1: CPU=z80 is not valid"),
            ({"quick": RUN + 'firmware = "rom"'}, "run 1: firmware=rom is not valid"),
            ({"quick": RUN + "each_mode = true"}, "checks nothing"),
            ({"quick": RUN + "cpu = []"}, "checks nothing"),
            ({"quick": RUN.replace('"x86/pti"', "[]")}, "checks nothing"),
            ({"quick": RUN.replace("x86/pti", "typo")}, "run 1: 'typo' is no check"),
            ({"quick": RUN + RUN}, "two jobs are both a"),
            ({"quick": RUN + "cpu = "}, "cannot read"),
            ({"quick": ""}, "quick.toml: 'run' is missing"),
            ({"quick": "run = []"}, "quick.toml has no run"),
            ({"steps": '[check.c]\ncommand = "a | b"'}, r"check c: '\|' is for a shell"),
            ({"steps": '[check.c]\ncommand = "\'a"'}, "check c: cannot split"),
            ({"steps": '[check.c]\ncommand = ""'}, "check c: the command is empty"),
            ({"steps": CHECK + 'status = "1"'}, "status = '1' is not a whole number"),
            ({"steps": CHECK + 'needs = "luck"'}, "needs=luck is not valid"),
            ({"steps": CHECK + '[group]\nc = ["x86"]'}, "both a check and a group"),
            ({"skips": expect + 'outcome = "skip"'}, "'cause' is missing"),
            ({"skips": expect + 'outcome = "ok"\ncause = ""'}, "outcome=ok"),
        ):
            with self.subTest(message), self.assertRaisesRegex(LabError, message):
                load(**files)


def settings(machine):
    """What is in force in a guest that has PTI on"""
    asks = dict(re.findall(r"(\w+)=(\S+)", machine.append))
    flags = cpus()[machine.cpu].flags.split()
    pcid = "pcid" in flags and machine.pti != "nopcid"
    without = {"on": "user-global", "auto": "user-auto"}.get(asks.get("pti_user_global"), "no-pcid")
    entry = asks.get("pti_entry", "direct")
    level = asks.get("pti_global", "text" if machine.pti in ("", "auto") and not pcid else "entry")
    no_text = entry == "hidden" or "AuthenticAMD" in flags
    return {
        "tlb": without if not pcid else "invpcid" if "invpcid" in flags else "pcid",
        "entry": entry,
        "global": "entry" if level == "text" and no_text else level,
        "exempt": asks.get("pti_exempt") == "on" and entry != "hidden",
        "levels": 5 if "+la57" in machine.properties else 4,
    }


class RealMatrix(unittest.TestCase):
    def test_every_two_settings_meet_in_make_test(self):
        values = {
            "tlb": ("invpcid", "pcid", "no-pcid", "user-global", "user-auto"),
            "entry": ("direct", "trampoline", "hidden"),
            "global": ("none", "entry", "text"),
            "exempt": (False, True),
            "levels": (4, 5),
        }
        missing = {
            ((a, x), (b, y))
            for a, b in itertools.combinations(values, 2)
            for x, y in itertools.product(values[a], values[b])
        }
        missing -= {
            (("entry", "hidden"), loser) for loser in (("global", "text"), ("exempt", True))
        }
        for cell in PLAN.cells:
            names = {step.name for step in cell.steps}
            if cell.machine.pti != "off" and names & {"x86/pti", "x86/pti:traps_test"}:
                missing -= set(itertools.combinations(settings(cell.machine).items(), 2))
        self.assertEqual(missing, set())

    def test_make_test_needs_two_kernels_and_has_every_cpu(self):
        self.assertEqual({cell.machine.kernel for cell in PLAN.cells}, {"default", "debug"})
        self.assertEqual({cell.machine.cpu for cell in PLAN.cells}, set(cpus()))

    def test_make_test_full_has_every_cpu_in_every_mode(self):
        whole = (cell for cell in PLAN.full_cells if cell.steps[0].name == "x86/pti")
        covered = {(cell.machine.cpu, cell.machine.pti) for cell in whole}
        self.assertLessEqual(set(itertools.product(cpus(), PTI_MODES)), covered)

    def test_every_check_is_run(self):
        for plan, folder in ((PLAN, "matrix"), (distro.load(), "distro")):
            text = (TOP / "tools/testing/pti-lab" / folder / "steps.toml").read_text()
            run = {step.name for cell in plan.cells + plan.full_cells for step in cell.steps}
            checks = set(re.findall(r"^\[check\.([\w-]+)\]", text, re.MULTILINE))
            self.assertEqual(checks - run, set())

    def test_a_case_that_is_picked_by_name_exists(self):
        """The kernel's harness passes if -t matches nothing."""
        picked = set()
        for pattern in ("guest/scripts/*", "distro/scripts/*", "*/steps.toml", "tests/**/*.py"):
            for path in (TOP / "tools/testing/pti-lab").glob(pattern):
                picked |= set(re.findall(r"(\w+_test)(?:_32)? -t (\w+)", path.read_text()))
        self.assertIn(("stale_test", "one_thread"), picked)
        for program, case in picked:
            source = (TOP / f"tools/testing/selftests/x86/pti/{program}.c").read_text()
            self.assertTrue(re.search(rf"\nTEST\w*\((\w+, )?{case}\b", source), (program, case))
