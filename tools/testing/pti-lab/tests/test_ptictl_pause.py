# SPDX-License-Identifier: GPL-2.0
"""ptictl and a pause of PTI, on a clock that counts modelled cycles"""

from lab.bench import setups

from . import test_ptictl_guest as guests

COMPARE = "ptictl compare --pti on,off --runs 9"
CALLS = "dd if=/dev/zero of=/dev/null bs=1 count=4000"
PAUSED = "/sys/devices/system/cpu/pti/paused"
# Prints whether PTI is paused once ptictl has had the signal in such a run.
SIGNAL = f"""{COMPARE} -- sh -c 'grep -q no {PAUSED} || sleep 99' &
    until grep -q yes {PAUSED}; do sleep 0.1; done
    kill -{{}} $!; sleep 3; cat {PAUSED}; kill -KILL $!; wait"""


class Pause(guests.Guest):
    machine = setups.machine("on+vm+isolated")
    commands = {
        "quiet": "dmesg -n 1",
        "calls": f"{COMPARE} --json -- {CALLS} 2>/dev/null",
        "turns": f"{COMPARE} -- sh -c 'cat {PAUSED} >&2'",
        "heir": f"ptictl exempt --inherit -- {COMPARE} -- grep -q ^PTI_e.*no /proc/self/arch_s*",
        **{signal: SIGNAL.format(signal) for signal in ("KILL", "TERM", "TSTP")},
        "fails": f"{COMPARE} -- false",
        "word": "ptictl compare --pti on,of -- true",
        "one": "ptictl compare --pti off -- true",
        "nobody": f"{guests.NOBODY} '{COMPARE} -- true'",
        "taken": f"paused {COMPARE} -- true",
        "estimate": "paused ptictl estimate",
        "status": "paused ptictl status --json",
        "audit": "paused ptictl audit",
        "metrics": "paused ptictl check --prometheus",
        "after": "ptictl check",
    }

    def test_off_is_faster(self):
        self.assertEqual(list(self.timings("calls")), ["on", "off"])
        self.assertEqual([each["verdict"] for each in self.json("calls")["changes"]], ["faster"])

    def test_it_warns_and_then_takes_turns(self):
        warning, *runs = self.done["turns"].err.splitlines()
        self.assertIn("this exposes the machine", warning)
        rounds = [tuple(runs[at : at + 2]) for at in range(0, len(runs), 2)]
        self.assertEqual((len(rounds), set(rounds)), (10, {("yes", "no"), ("no", "yes")}))

    def test_the_command_inherits_no_exemption(self):
        self.assertEqual(self.done["heir"].status, 0)

    def test_no_signal_leaves_the_machine_exposed(self):
        for signal in ("KILL", "TERM", "TSTP"):
            self.assertEqual(self.done[signal].out.strip(), "no", signal)
        self.assertEqual(self.done["after"].status, 0)

    def test_each_refusal_is_named(self):
        self.assertEqual(self.done["fails"].status, 5)
        self.assertIn("false exited with status 1 with PTI o", self.done["fails"].err)
        self.refused("word", 2, "'of' is neither on nor off")
        self.refused("one", 2, "--pti 'off' is not 2 to 8")
        self.refused("nobody", 4, "needs CAP_SYS_RAWIO")
        self.refused("taken", 1, "another process has paused PTI")
        self.refused("estimate", 1, "another process has paused PTI")

    def test_a_pause_shows(self):
        status = self.json("status")
        self.assertTrue(status["machine"]["paused"])
        self.assertEqual(status["in_force"]["pti"]["value"], "paused")
        self.assertEqual(self.done["audit"].status, 1)
        self.assertIn("FAIL: PTI is paused", self.done["audit"].out)
        self.assertEqual(self.done["metrics"].status, 2)
        self.assertIn("\npti_enabled 0\n", self.done["metrics"].out)
