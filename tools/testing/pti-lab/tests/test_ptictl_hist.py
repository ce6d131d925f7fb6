# SPDX-License-Identifier: GPL-2.0
"""ptictl hist loses no event while it starts and stops."""

from lab.machine import Machine

from . import test_ptictl_guest as guests

RUNS = 5
HIST = "taskset 1 ptictl hist --json"


class BusyNeighbour(guests.Guest):
    """The other CPU flushes all the time, so no moment without a ring goes unnoticed.

    The clock counts instructions, so the rate does not depend on the host.
    """

    machine = Machine(pti="on", accel="icount")
    commands = {
        "start": "taskset 2 sh -c 'while :; do (:); done' >/dev/null 2>&1 &",
        **{f"all{run}": f"{HIST} --seconds 0.01" for run in range(RUNS)},
        "command": f"{HIST} -- taskset 2 sh -c '(:); (:); (:)'",
    }

    def test_nothing_is_lost(self):
        for name in list(self.commands)[1:]:
            with self.subTest(name):
                result = self.json(name)
                self.assertTrue(result["rows"])
                self.assertEqual((result["lost"], self.done[name].err), (0, ""))
