# SPDX-License-Identifier: GPL-2.0
"""ptictl exempt and compare --exempt, on a clock that counts modelled cycles"""

from lab.bench import setups

from . import test_ptictl_guest as guests

COMPARE = "ptictl compare --exempt --runs 9"
CALLS = "dd if=/dev/zero of=/dev/null bs=1 count=4000"
STATUS = "/proc/self/arch_status"
SHOW = "sh -c 'read -r line </proc/self/arch_status; echo $line >&2'"


class Compare(guests.Guest):
    machine = setups.machine("on+vm+isolated")
    commands = {
        "quiet": "dmesg -n 1",
        "calls": f"{COMPARE} --json -- {CALLS} 2>/dev/null",
        "stored": f"""{COMPARE} --json -- true >/tmp/a.json
            ptictl compare --json /tmp/a.json /tmp/a.json""",
        "turns": f"{COMPARE} -- {SHOW}",
        "wrapper": f"{COMPARE} --json -- sh -c 'exec /bin/true'",
        "children": f"{COMPARE} -- sh -c '/bin/true; /bin/true; :'",
        "heirs": f"{COMPARE} --inherit --json -- sh -c '/bin/true; grep -h ^PTI_e {STATUS} >&2'",
        "flags": "ptictl exempt --inherit --no-verw -- env ptictl status --json",
        "flags-text": "ptictl exempt --inherit --no-verw -- env ptictl status",
        "dropped": f"ptictl exempt --inherit -- as-service ptictl exempt --drop -- cat {STATUS}",
        "bench": "ptictl exempt --inherit -- ptictl bench --json --runs 1 -- true",
        "both": "ptictl exempt --drop --inherit -- true",
        "service": f"as-service {COMPARE} --json -- grep -q '^CapEff:.0*$' /proc/self/status",
        "fails": f"{COMPARE} -- false",
        "missing": f"{COMPARE} -- no-such-program",
        "set-id": f"cp /bin/busybox /tmp/true; chmod u+s /tmp/true; {COMPARE} -- /tmp/true",
        "nobody": f"{guests.NOBODY} '{COMPARE} -- touch /tmp/ran'",
    }

    def test_exempt_is_faster(self):
        result = self.json("calls")
        self.assertEqual(list(self.timings("calls")), ["isolated", "exempt"])
        self.assertEqual([each["verdict"] for each in result["changes"]], ["faster"])
        self.assertEqual((result["further_execs"], result["note"]), (0, None))
        self.assertEqual(len(self.json("stored")["changes"]), 2)

    def test_each_round_has_both_in_any_order(self):
        # The first run is the one that is not timed.
        first, *runs = [line.split()[1] for line in self.done["turns"].err.splitlines()]
        rounds = [tuple(runs[at : at + 2]) for at in range(0, len(runs), 2)]
        self.assertEqual((first, len(rounds)), ("yes", 10))
        self.assertEqual(set(rounds), {("yes", "no"), ("no", "yes")})

    def test_a_further_exec_is_named(self):
        self.assertEqual(self.json("wrapper")["further_execs"], 1)
        self.assertRegex(self.json("wrapper")["note"], r"sh replaced itself.*\(/bin/true\)")
        text = " ".join(self.done["children"].out.split())
        self.assertIn("exemption for 2 program(s) that sh started (/bin/true)", text)
        self.assertNotIn("further exec", self.done["turns"].out)

    def test_inherit_covers_the_programs_that_it_starts(self):
        result = self.json("heirs")
        self.assertEqual((result["inherit"], result["note"]), (True, None))
        self.assertEqual(self.done["heirs"].err.split().count("yes"), 10)
        self.assertTrue(self.json("bench")["machine"]["exempted"])

    def test_status_shows_the_flags(self):
        (process,) = self.json("flags")["exempt_processes"]
        self.assertEqual((process["inherit"], process["no_verw"]), (True, True))
        self.assertIn("ptictl, user 0, inherits, no VERW", self.done["flags-text"].out)

    def test_inheritance_can_be_dropped(self):
        self.assertIn("PTI_exempt:\tno", self.done["dropped"].out)
        self.refused("both", 2, "--inherit does not go with")

    def test_a_service_hands_no_capability_on_and_cannot_trace(self):
        self.assertIsNone(self.json("service")["further_execs"])
        self.assertIn("cannot tell whether a further exec", self.json("service")["note"])

    def test_each_refusal_is_named(self):
        self.refused("fails", 5, "false exited with status 1 when it ran exempt")
        self.refused("missing", 5, "cannot run no-such-program")
        self.refused("set-id", 4, "set-user-ID")
        self.refused("nobody", 4, "needs CAP_SYS_RAWIO")
