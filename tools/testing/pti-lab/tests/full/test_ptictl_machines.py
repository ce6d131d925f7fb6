# SPDX-License-Identifier: GPL-2.0
"""ptictl on stock, and on machines that each differ in one reason for a setting."""

import json
import unittest

from lab import guest
from lab.machine import Machine

from .. import LOGS
from ..test_ptictl_guest import BENCH, Guest, compare


class Confidential(Guest):
    machine = Machine(kernel="debug", append="lockdown=confidentiality")
    commands = {"hist": "mount -t securityfs none /sys/kernel/security; ptictl hist -- true"}

    def test_lockdown_is_named(self):
        self.refused("hist", 4, "kernel lockdown (confidentiality)")


class Stock(Guest):
    machine = Machine(kernel="stock", append="pti=nopcid pti_flush=deferred noinvpcid")
    commands = {
        "status": "ptictl status --json",
        "set": "ptictl set flush deferred",
        "stat": "ptictl stat -- true",
        "audit": "ptictl audit",
        "exempt": "ptictl exempt -- true",
        "compare": compare("auto,deferred", "true"),
        "hist": f"ptictl hist --json -- {BENCH} flush4",
    }

    def test_status_says_what_stock_does(self):
        self.assertIs(self.json("status")["machine"]["lean_pti"], False)
        self.assertEqual(self.setting("pti"), "on: the CPU has Meltdown")
        self.assertEqual(self.setting("invpcid"), "off: noinvpcid turns it off")
        self.assertRegex(self.setting("flush"), "^fixed: .* acts as deferred does")
        texts = [each["text"] for each in self.json("status")["advice"]]
        self.assertIn("pti=nopcid has no effect: this kernel has no Lean PTI.", texts)
        self.assertIn("invpcid-off", self.advice())

    def test_the_rest_says_what_it_lacks(self):
        for name in ("set", "stat", "audit", "compare"):
            self.refused(name, 3, "this kernel has no Lean PTI")
        self.refused("exempt", 3, "this kernel has no pti_exempt=")

    def test_hist_has_the_sizes_alone(self):
        (row,) = (row for row in self.json("hist")["rows"] if row["pages"] == 4)
        self.assertEqual((row["mean_cycles"], row["deferred"]), (None, None))
        self.assertGreater(row["samples"], 3)


class Reasons(unittest.TestCase):
    def test_why_and_advice(self):
        for machine, key, why, advice in (
            (Machine(append="pti=on mitigations=off"), "pti", "mitigations=off", "exposed"),
            (Machine(append="pti=on nopti"), "pti", "the command line", "exposed"),
            (Machine(properties="model=151", pti="on"), "pcid", "erratum", "pcid-erratum"),
            (Machine(cpu="nehalem", properties="-hypervisor"), "pcid", "the CPU does", "no-pcid"),
            (
                Machine(cpu="sandybridge", append="pti_flush=invpcid"),
                *("flush", "no INVPCID", "vm-hides-invpcid"),
            ),
            (Machine(append="pti_user_global=on"), "user_global", "PCID already", "try-policies"),
            (Machine(append="pti_entry=hidden pti=off"), "entry", "PTI is off", "exposed"),
            (Machine(cpu="epyc", append="pti_entry=hidden"), "pti", "hidden needs", "try-policies"),
        ):
            with self.subTest(why):
                logs = LOGS / "Reasons"
                status = json.loads(guest.boot(machine, "ptictl status --json", logs, 120).output)
                self.assertIn(why, status["in_force"][key]["why"])
                self.assertIn(advice, [each["id"] for each in status["advice"]])
