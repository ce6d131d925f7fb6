# SPDX-License-Identifier: GPL-2.0
"""ptictl on the kernels and CPUs that its users have. Each class is one guest."""

import json
import re
import unittest
from collections import namedtuple
from dataclasses import replace

from lab import BASE, guest
from lab.bench import setups
from lab.bench.model import Tlb
from lab.machine import Machine
from lab.results import guest_trouble

from . import LOGS

Done = namedtuple("Done", "status out err")

POLICY = "/sys/kernel/debug/x86/pti/flush_policy"
USE_INVPCID = "/sys/kernel/debug/x86/use_invpcid_flush_one"
BENCH = "ptictl bench --runs 3 --batch-us 100"
NOBODY = "echo nobody:x:1:1::/:/bin/sh >/etc/passwd; su nobody -c"
COSTS = setups.model("on")
NO_FLAGS = {"inherit": False, "no_verw": False}


class Guest(unittest.TestCase):
    """`commands` run in order in one guest on `machine`, and the tests look at the results."""

    machine = None
    commands = None
    # The archives that it needs, and a folder for /share
    needs = ()
    shared = None

    @classmethod
    def setUpClass(cls):
        script = "".join(
            f"({command}\n) >/tmp/out 2>/tmp/err; printf '\\036%s\\037' $?\n"
            "cat /tmp/out; printf '\\037'; cat /tmp/err\n"
            for command in cls.commands.values()
        )
        logs = LOGS / cls.__name__
        transcript = guest.boot(
            cls.machine,
            f"exec 2>/dev/null\n{script}",
            logs,
            600,
            needs=cls.needs,
            shared=cls.shared,
        )
        if trouble := guest_trouble(transcript):
            raise AssertionError(trouble)
        parts = [each.split("\x1f") for each in transcript.output.split("\x1e")[1:]]
        done = [Done(int(status), out, err) for status, out, err in parts]
        cls.done = dict(zip(cls.commands, done, strict=True))

    def json(self, name, status=0):
        self.assertEqual(self.done[name].status, status, self.done[name].err)
        return json.loads(self.done[name].out)

    def refused(self, name, status, message):
        self.assertEqual(self.done[name][:2], (status, ""), self.done[name].err)
        self.assertIn(message, self.done[name].err)

    def setting(self, key, name="status"):
        return "{value}: {why}".format(**self.json(name)["in_force"][key])

    def advice(self, name="status"):
        return {each["id"]: each["text"] for each in self.json(name)["advice"]}

    def timings(self, name, status=0):
        return {each["name"]: each for each in self.json(name, status)["timings"]}

    def skips(self, name, status=0):
        timings = self.timings(name, status)
        return {key: each["skipped"] for key, each in timings.items() if "skipped" in each}


def compare(policies, script):
    return f"ptictl compare --json --runs 10 --flush {policies} -- sh -c '{script}'"


def ended_by(script):
    """Print the status, and the policy at once and when any guard has gone."""
    return f"""setsid {compare("deferred,deferred", script)}; echo $?; cat {POLICY}
        while pidof ptictl >/dev/null; do sleep 0.01; done; cat {POLICY}"""


def survivors(subcommand):
    """Print the status, and how many of the command's processes outlive a signal to ptictl."""
    script = "(setsid sleep 77 &); sleep 77 & usleep 20000; kill -TERM $PPID; wait"
    return f"""ptictl {subcommand} -- sh -c '{script}' >/dev/null; echo $?
        cat /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -o 'sleep 7[7] ' | wc -l"""


class Tuning(Guest):
    """The clock is in modelled cycles, so nothing here depends on the host's speed."""

    # A TLB that getppid+1024 overflows
    machine = replace(COSTS, tlb=Tlb(sets=128, ways=8, pcids=4)).machine()
    machine = replace(machine, append=f"{machine.append} norandmaps nokaslr")
    commands = {
        "status": "ptictl status --json",
        "set": f"ptictl set flush deferred; cat {POLICY}",
        "changed": "ptictl status --json",
        "stat": f"ptictl stat --json -- {BENCH} flush4",
        "hist-deferred": f"ptictl hist --json -- {BENCH} flush4 flush64",
        "set-json": "ptictl set --json flush invpcid",
        "set-bad": "ptictl set flush fast",
        "set-none": "ptictl set flush none",
        "hist": f"ptictl hist --json -- {BENCH} flush4",
        "hist-ranged": f"""ptictl set flush ranged >&2; ptictl hist --json -- {BENCH} flush4
            ptictl set flush invpcid >&2""",
        "hist-text": f"ptictl hist -- {BENCH} flush4",
        "hist-all": f"(sleep 0.1; {BENCH} flush7 >/dev/null) & ptictl hist --json --seconds 0.2",
        "hist-other": f"(sleep 0.1; {BENCH} flush7 >/dev/null) & ptictl hist --json -- sleep 0.2",
        "hist-lost": """ptictl hist --json -- sh -c \
            'kill -STOP $PPID; ptictl bench --runs 8 flush1; kill -CONT $PPID'""",
        "stat-idle": "ptictl stat --json --seconds 0.3",
        "stat-early": "(sleep 0.1; kill $(pidof ptictl)) & ptictl stat --json --seconds 100",
        "stat-fails": "ptictl stat --json -- false",
        "order": f"ptictl compare --runs 30 --flush auto,deferred -- sh -c 'cat {POLICY} >&2'",
        "differs": compare("auto,deferred", f"! grep -q .deferred] {POLICY} || usleep 2000"),
        "same": compare("deferred,deferred", "usleep 2000"),
        "restored": f"cat {POLICY}",
        "fails": ended_by("exit 3"),
        "ctrl-c": ended_by("kill -INT 0; sleep 100"),
        "term": ended_by("kill -TERM $PPID; exec sleep 100"),
        "kill": ended_by("kill -KILL 0"),
        "tree-compare": survivors("compare --flush auto,deferred"),
        "tree-stat": survivors("stat"),
        "tree-hist": survivors("hist"),
        "input": "echo typed | ptictl stat -- cat",
        "meddled": compare("deferred,auto", f"echo auto >{POLICY}"),
        "locked": compare("deferred,auto", "ptictl set flush auto"),
        "bad-policy": compare("auto,fast", "echo started >&2"),
        "bench": f"{BENCH} --json",
        "count": "count-syscall",
        "audit": "ptictl audit --json",
        "audit-text": "ptictl audit",
        "audit-fails": """modprobe test_lean_pti
            echo 1 >/sys/kernel/debug/test_lean_pti/entry_area; ptictl audit --json""",
    }

    def test_status(self):
        self.assertEqual(self.setting("pti"), "on: pti=on asks for it")
        self.assertEqual(self.setting("flush"), "auto: the default")
        self.assertEqual(self.setting("flush", "changed"), "deferred: it was changed after boot")
        self.assertEqual(self.setting("global"), "entry: the default")
        self.assertEqual(self.setting("user_global"), "off: the default")
        self.assertEqual(self.setting("entry"), "direct: the default")
        self.assertEqual(list(self.json("status")["policies"]), ["auto", *setups.POLICIES])
        self.assertTrue(all(self.json("status")["policies"].values()))
        self.assertEqual(list(self.advice()), ["try-policies", "mitigations"])
        self.assertIn("spectre_v2", self.advice()["mitigations"])

    def test_audit(self):
        regions = {each.pop("name"): each for each in self.json("audit")["regions"]}
        self.assertIs(self.json("audit")["ok"], True)
        self.assertEqual(
            regions["entry_text"],
            {"bytes": 2 << 20, "rights": "r-x-", "global": "global", "problem": None},
        )
        lines = self.done["audit-text"].out.splitlines()
        self.assertEqual([line.split()[0] for line in lines], [*regions, "ok:"])
        size = sum(each["bytes"] for name, each in regions.items() if name != "process")
        self.assertIn(f" {size // 1024} KiB ", self.json("audit")["summary"])

    def test_audit_fails(self):
        result = self.json("audit-fails", 1)
        problems = {each["name"]: each["problem"] for each in result["regions"] if each["problem"]}
        self.assertEqual((result["ok"], problems), (False, {"entry_area": "unexpected"}))

    def test_every_result_records_the_machine(self):
        for name in ("status", "audit", "set-json", "stat", "hist", "bench", "same"):
            machine = self.json(name)["machine"]
            self.assertEqual(machine["cmdline"], self.machine.cmdline())
            self.assertRegex(machine["kernel"], rf"^{re.escape(BASE.name)}\.\d+$")
            self.assertIn("Haswell", machine["cpu"])
            self.assertRegex(machine["microcode"], "^0x")
            self.assertEqual(
                [machine[key] for key in ("hypervisor", "governor", "audit_rules", "test_cpu")],
                ["QEMU", "none", [], True],
            )
            self.assertEqual(machine["time"], "modelled")

    def test_set(self):
        self.assertRegex(self.done["set"].out, r"^flush: deferred, was auto\n.*\[deferred\]")
        self.assertEqual(self.json("set-json")["old"], "deferred")
        self.refused("set-bad", 2, "'fast' is not a flush policy; this kernel offers: auto")
        self.refused("set-none", 3, "none is not available")

    def test_stat(self):
        counters = self.json("stat")["counters"]
        self.assertGreater(counters["pages_deferred"], 100)
        self.assertEqual((counters["pages_invpcid"], counters["kernel_global_ranges"]), (0, 0))
        self.assertIn("flush4", self.done["stat"].err)
        self.assertEqual(self.json("stat-idle")["counters"]["pages_deferred"], 0)
        self.assertAlmostEqual(self.json("stat-idle")["seconds"], 0.3, delta=0.02)
        self.assertLess(self.json("stat-early")["seconds"], 1)
        self.assertEqual(self.json("stat-fails", 5)["failure"], "false exited with status 1")

    def rows(self, name):
        return {(row["pages"], row["deferred"]): row for row in self.json(name)["rows"]}

    def test_hist_tells_immediate_from_deferred(self):
        now, later = self.rows("hist")[4, "none"], self.rows("hist-deferred")[4, "pcid"]
        self.assertGreater(min(now["samples"], later["samples"]), 50)
        self.assertAlmostEqual(now["mean_cycles"] - later["mean_cycles"], 4 * 350, delta=100)
        self.assertGreater(self.rows("hist-deferred")[None, "pcid"]["samples"], 10)
        self.assertGreater(self.rows("hist-ranged")[4, "range"]["samples"], 50)
        self.assertEqual(self.json("hist")["lost"], 0)

    def test_hist_table_adds_up(self):
        text = self.done["hist-text"].out
        rows = re.findall(r"^ *(\d+) +(\S+)% +(\S+)% +(\d+) +(\d+) +(\d+)  \w+$", text, re.M)
        total, so_far = int(re.search(r"(\d+) flushes", text)[1]), 0
        self.assertIn("4", [row[0] for row in rows])
        for pages, share, cumulative, cycles, per_page, samples in (map(float, r) for r in rows):
            so_far += samples
            self.assertAlmostEqual(share, 100 * samples / total, delta=0.01)
            self.assertAlmostEqual(cumulative, 100 * so_far / total, delta=0.01)
            self.assertAlmostEqual(per_page, cycles / pages, delta=1)
        self.assertIn("modelled", text)

    def test_hist_follows_the_command_or_else_everything(self):
        self.assertGreater(self.rows("hist-all")[7, "none"]["samples"], 50)
        self.assertNotIn((7, "none"), self.rows("hist-other"))

    def test_hist_owns_up_to_lost_events(self):
        self.assertIn(f"{self.json('hist-lost')['lost']} more events", self.done["hist-lost"].err)

    def test_compare_interleaves(self):
        order = "".join(re.findall(r"\[(.)", self.done["order"].err))
        rounds = re.findall("..", order)
        self.assertEqual((len(order), set(rounds)), (2 * 31, {"ad", "da"}))
        self.assertNotEqual(rounds[2:], rounds[:-2], "the order has a period")

    def test_compare_verdicts(self):
        self.assertEqual(self.json("same")["changes"][0]["verdict"], "no difference")
        self.assertEqual(self.json("differs")["changes"][0]["verdict"], "slower")
        self.assertEqual(len(self.timings("differs")["deferred"]["samples_ns"]), 10)
        self.assertLess(self.json("same")["busy"], 0.5)

    def test_the_old_policy_comes_back(self):
        self.assertIn("[invpcid]", self.done["restored"].out)
        for name, status in (("fails", 5), ("ctrl-c", 130), ("term", 143), ("kill", 137)):
            with self.subTest(name):
                got, at_once, later = self.done[name].out.splitlines()
                self.assertEqual(int(got), status)
                self.assertIn("[invpcid]", later if name == "kill" else at_once)

    def test_a_signal_ends_the_whole_command(self):
        for name in ("tree-compare", "tree-stat", "tree-hist"):
            self.assertEqual(self.done[name].out.split(), ["143", "0"], name)
        self.assertRegex(self.done["input"].out, "^typed\n")

    def test_compare_refuses_what_would_mislead(self):
        self.refused("meddled", 1, "something else changed the flush policy")
        self.refused("locked", 5, "another ptictl is changing")
        self.refused("bad-policy", 2, "'fast'")
        self.assertNotIn("started", self.done["bad-policy"].err)

    def test_benchmarks_do_what_their_names_say(self):
        self.assertEqual(list(self.skips("bench")), ["gtod-syscall32"])
        timings = self.timings("bench")
        entries = {"unixbench": 5, "pipe": 2, "copy256": 2, "flush8": 2, "compute": 0}
        entries |= dict.fromkeys(["gtod-vdso", "gtod-vdso32"], 0)
        entries |= dict.fromkeys(["gtod-int80", "gtod-sysenter", "gtod-syscall", "gtod-native"], 1)
        entries |= dict.fromkeys(["gtod-vsyscall", "lseek", "getppid+64", "fault", "dontneed1"], 1)
        for name, count in entries.items():
            writes = timings[name]["events"]["cr3-noflush-write"]
            # The scheduler decides whether a helper's wait for the next batch starts in this one.
            helper = name in ("gtod-int80", "gtod-sysenter", "gtod-vdso32")
            slack = 2 / timings[name]["batch"] if helper else 0
            self.assertAlmostEqual(writes, 2 * count, delta=slack, msg=name)
        for name, pages in (("flush1", 2), ("flush33", 66), ("flush64", 0), ("dontneed10", 10)):
            self.assertEqual(timings[name]["events"]["invlpg"], pages, name)
            self.assertEqual(timings[name]["events"]["invpcid-address"], pages, name)
        self.assertEqual(timings["getppid+512"]["events"]["tlb-miss"], 0)
        self.assertGreater(timings["getppid+1024"]["events"]["tlb-miss"], 10)

    def test_a_sample_is_one_operation_and_no_more(self):
        timing = self.timings("bench")["getppid"]
        bare = int(re.search(r"instructions (\d+)", self.done["count"].out)[1])
        self.assertAlmostEqual(timing["events"]["instruction"], bare + 8, delta=8)
        self.assertAlmostEqual(timing["median_ns"], COSTS.cycles(timing["events"]), delta=1)


class Surroundings(Guest):
    machine = Machine(append='pti=off pti="on" pti-extra-cr3=2 pti_flush=quick -- pti=off')
    commands = {
        "status": "ptictl status --json",
        "text": "ptictl status",
        "user": f"{NOBODY} 'ptictl status --json'",
        "user-bench": f"{NOBODY} '{BENCH} --json getppid gtod-int80'",
        "wall-bench": f"{BENCH} lseek",
        "wall-hist": "ptictl hist -- true",
        "wall-stat": "ptictl stat -- true",
        "wall-compare": "ptictl compare --runs 9 --warmup 0 --flush auto,auto -- true",
        "user-set": f"{NOBODY} 'ptictl set flush auto'",
        "user-audit": f"{NOBODY} 'ptictl audit'",
        "user-stat": f"{NOBODY} 'ptictl stat -- echo ran'",
        "user-hist": f"{NOBODY} 'ptictl hist -- echo ran'",
        "seccomp": "forbid 1000 ptictl status --json",
        "forbidden": f"forbid 8 {BENCH} --json lseek getppid",
        "audit": "audit-rules 3; ptictl status --json",
        "never": "audit-rules never; ptictl status --json",
        "offline": """echo 0 >/sys/devices/system/cpu/cpu1/online
            ptictl hist --json -- true && ptictl hist --seconds 0.1 >&2""",
        "unmounted": "umount /sys/kernel/debug /sys/kernel/tracing; ptictl status --json",
        "unmounted-stat": "ptictl stat -- true",
        "unmounted-hist": "ptictl hist",
        "unmounted-set": "ptictl set flush deferred",
        "elsewhere": "mkdir /d; mount -t debugfs none /d; ptictl stat --json -- true",
        "governors": """cd /sys/devices/system; mount -t tmpfs none cpu; cd cpu
            for each in 0:powersave 1:performance 2:powersave; do
                mkdir -p cpufreq/policy${each%:*}
                echo ${each#*:} >cpufreq/policy${each%:*}/scaling_governor
            done; ptictl status --json""",
    }

    def test_the_command_line_is_read_as_the_kernel_reads_it(self):
        self.assertEqual(self.setting("pti"), "on: pti=on asks for it")
        self.assertEqual(self.setting("extra_cr3"), "2: pti_extra_cr3=2 asks for it")
        self.assertIn("pti_flush=quick has no effect", self.advice()["ignored"])
        self.assertIn("extra-cr3", self.advice())
        self.assertRegex(self.done["text"].out, r"\npti +on: pti=on asks for it\n")

    def test_the_emulator_s_wall_time_is_not_called_modelled(self):
        self.assertEqual(self.json("status")["machine"]["time"], "emulator")
        for name in ("wall-bench", "wall-hist", "wall-stat", "wall-compare"):
            self.assertIn("the emulator's wall time, and mean nothing", self.done[name].out, name)
            self.assertNotIn("modelled", self.done[name].out)

    def test_without_root(self):
        self.assertEqual(self.setting("pti", "user"), "on: pti=on asks for it")
        self.assertEqual(self.setting("flush", "user"), "auto: the default")
        self.assertEqual(self.setting("global", "user"), "entry: the default")
        self.assertIs(self.json("user")["machine"]["lean_pti"], True)
        self.assertRegex(self.setting("audit", "user"), "^None: only root")
        self.assertIsNone(self.json("user")["machine"]["audit_rules"])
        self.assertEqual(self.skips("user-bench"), {})
        for name in ("user-set", "user-audit", "user-stat", "user-hist"):
            self.refused(name, 4, "only root")

    def test_costs_that_are_not_pti_s(self):
        self.assertFalse({"seccomp", "audit"} & set(self.advice()))
        self.assertIn("among them ptictl", self.advice("seccomp")["seccomp"])
        self.assertEqual(self.skips("forbidden"), {"lseek": "a seccomp filter forbids it"})
        self.assertIn("3 rule(s)", self.advice("audit")["audit"])
        rules = self.json("audit")["machine"]["audit_rules"]
        self.assertEqual(rules, ["always,exit syscalls=1 fields=1"] * 3)
        self.assertNotIn("audit", self.advice("never"))

    def test_a_cpu_offline(self):
        self.assertTrue(self.json("offline")["rows"])

    def test_without_debugfs(self):
        self.assertEqual(self.json("unmounted")["in_force"], self.json("never")["in_force"])
        self.assertEqual(self.done["unmounted-set"].out, "flush: deferred, was auto\n")
        self.refused("unmounted-stat", 3, "mount -t debugfs none /sys/kernel/debug")
        self.refused("unmounted-hist", 3, "tracefs is not mounted")
        self.assertIn("pages_queued", self.json("elsewhere")["counters"])

    def test_a_kernel_that_shows_no_settings_is_not_taken_for_stock(self):
        self.assertIsNone(self.json("governors")["machine"]["lean_pti"])
        self.assertRegex(self.setting("entry", "governors"), "^None: .*cpu/pti/entry_reason")

    def test_governors(self):
        self.assertEqual(self.json("governors")["machine"]["governor"], "powersave performance")


class Lockdown(Guest):
    machine = Machine(kernel="debug", append="lockdown=integrity")
    commands = {
        "status": "mount -t securityfs none /sys/kernel/security; ptictl status --json",
        "compare": compare("auto,deferred", "true"),
        "stat": "ptictl stat --json -- true",
        "audit": "ptictl audit --json",
        "hist": "ptictl hist --json -- true",
        "read": f"cat {POLICY} {USE_INVPCID}",
        "write-policy": f"echo deferred >{POLICY}",
        "write-invpcid": f"echo N >{USE_INVPCID}",
        "read-again": f"cat {POLICY} {USE_INVPCID}",
        "set": f"ptictl set flush deferred; cat {POLICY}",
    }

    def test_the_knobs_in_debugfs_can_be_read_and_not_written(self):
        self.assertEqual(self.done["read"], (0, "[auto] invpcid deferred ranged\nY\n", ""))
        self.refused("write-policy", 1, "Operation not permitted")
        self.refused("write-invpcid", 1, "Operation not permitted")
        self.assertEqual(self.done["read-again"], self.done["read"])
        self.assertEqual(self.setting("flush"), "auto: the default")

    def test_the_policy_can_be_changed(self):
        self.assertRegex(self.done["set"].out, r"^flush: deferred, was auto\n.*\[deferred\]")
        self.assertEqual(list(self.timings("compare")), ["auto", "deferred"])

    def test_what_it_allows_works(self):
        self.assertIn("pages_invpcid", self.json("stat")["counters"])
        self.assertTrue(self.json("hist")["rows"])
        self.assertTrue(self.json("audit")["ok"])
        self.assertEqual(self.json("status")["machine"]["audit"], "absent")


class HiddenPcid(Guest):
    machine = Machine(cpu="haswell-nopcid", append="vsyscall=none ia32_emulation=0 vdso=0")
    commands = {
        "status": "ptictl status --json",
        "set": "ptictl set flush deferred",
        "gtod": f"{BENCH} --json 'gtod*'",
        "absent": f"{BENCH} --json gtod-vsyscall",
    }

    def test_the_vm_is_named_with_the_cure(self):
        self.assertEqual(self.setting("pti"), "nopcid: the CPU has Meltdown, and there is no PCID")
        self.assertRegex(self.advice()["vm-hides-pcid"], r"\(QEMU\) hides it.*\+pcid")
        self.refused("set", 3, "needs PTI and PCID")

    def test_global_user_pages_are_advised_with_their_costs(self):
        self.assertEqual(self.setting("global"), "text: the default with pti=auto and no PCID")
        self.assertRegex(
            self.advice()["try-user-global"],
            "pti_user_global=auto.* IPIs.*show its memory to another.*dropped",
        )

    def test_absent_mechanisms_are_skipped(self):
        skips = self.skips("gtod")
        self.assertEqual(set(self.timings("gtod")) - set(skips), {"gtod-syscall", "gtod-native"})
        self.assertIn("no 32-bit programs", skips["gtod-int80"])
        self.assertIn("vsyscall=none", skips["gtod-vsyscall"])
        self.assertEqual(skips["gtod-vdso"], "there is no vDSO")
        self.assertEqual(list(self.skips("absent", 3)), ["gtod-vsyscall"])


class UserGlobal(Guest):
    machine = Machine(cpu="nehalem", append="pti_user_global=on pti_global=none pti_global=all")
    commands = {"status": "ptictl status --json"}

    def test_status(self):
        self.assertEqual(self.setting("global"), "none: pti_global=none asks for it")
        self.assertRegex(self.setting("user_global"), "^on: .*without SMEP")
        self.assertIn("pti_global=all has no effect", self.advice()["ignored"])
        self.assertNotIn("try-user-global", self.advice())
        machine = self.json("status")["machine"]
        self.assertEqual((machine["global"], machine["user_global"]), ("none", "on"))


class UserGlobalAuto(Guest):
    machine = Machine(cpu="nehalem", append="pti_user_global=auto")
    commands = {"status": "ptictl status --json"}

    def test_status(self):
        self.assertRegex(self.setting("user_global"), "^auto: .*asks for it.*without SMEP")
        self.assertFalse({"try-user-global", "ignored"} & set(self.advice()))


class Hidden(Guest):
    machine = Machine(append="pti_entry=hidden pti_entry=hide pti_global=text pti_exempt=on")
    commands = {
        "status": f"{NOBODY} 'ptictl status --json'",
        "audit": "ptictl audit --json",
        "exempt": "ptictl exempt -- true",
    }

    def test_nothing_is_exempt(self):
        self.assertEqual(
            self.setting("exempt"), "off: pti_exempt=on ignored: pti_entry=hidden wins"
        )
        self.refused("exempt", 3, "pti_exempt=on is not in force")

    def test_status(self):
        self.assertEqual(self.setting("entry"), "hidden: pti_entry=hidden asks for it")
        self.assertEqual(
            self.setting("global"), "entry: pti_global=text ignored: pti_entry=hidden wins"
        )
        self.assertIn("pti_entry=hide has no effect", self.advice()["ignored"])
        self.assertEqual(self.json("status")["machine"]["entry"], "hidden")

    def test_audit(self):
        sizes = {region["name"]: region["bytes"] for region in self.json("audit")["regions"]}
        self.assertEqual(sizes["alias_text"], 24 << 10)
        self.assertFalse({"entry_text", "tss_scratch"} & set(sizes))


class Exempt(Guest):
    machine = Machine(kernel="debug", append="pti_exempt=yes pti_exempt=on")
    commands = {
        "none": "ptictl status --json",
        "audit-none": "ptictl audit --json",
        "runs": "ptictl exempt -- sh -c 'read line </proc/self/arch_status; echo $line; exit 7'",
        "itself": "ptictl exempt -- ptictl status --json",
        "micro": f"ptictl exempt -- {BENCH} --json getppid fork exec gtod-int80 gtod-vdso32",
        "child-bench": "ptictl exempt -- ptictl bench --json --runs 1 -- true",
        "child-stat": "ptictl exempt -- ptictl stat --json -- true",
        "child-hist": "ptictl exempt -- ptictl hist --json -- true",
        "machine-stat": "ptictl exempt -- ptictl stat --json --seconds 0.01",
        "child-compare": f"ptictl exempt -- {compare('auto,auto', 'true')}",
        "server": """as-service ptictl exempt -- sleep 1000 >/dev/null 2>&1 &
            until grep -q '^Name:.sleep' /proc/$!/status; do :; done
            echo $!; grep ^Cap[PEA] /proc/$!/status""",
        "listed": f"{NOBODY} 'ptictl status --json'",
        "counted": f"{NOBODY} 'cat /sys/devices/system/cpu/pti/exempt_processes'",
        "text": "ptictl status",
        "audit-one": "ptictl audit --json",
        "audit-text": "ptictl audit",
        "headless": """ptictl exempt -- headless >/dev/null 2>&1 &
            until grep -q '^State:.Z' /proc/$!/status; do :; done
            echo $! >&2; ptictl status --json; kill $!""",
        "audit": "ptictl exempt -- ptictl audit",
        "missing": "ptictl exempt -- no-such-program",
        "not-a-program": "ptictl exempt -- /etc/passwd",
        "nobody": f"{NOBODY} 'ptictl exempt -- true'",
        "namespace": "unshare -r ptictl exempt -- true",
        "set-id": "cp /bin/busybox /tmp/true; chmod u+s /tmp/true; ptictl exempt -- /tmp/true",
        "traced": "as-service --traced ptictl exempt -- true",
        "lockdown": """cd /sys/kernel; mount -t securityfs none security
            echo integrity >security/lockdown; ptictl exempt -- true""",
    }

    def test_the_command_is_exempt_and_gives_its_status(self):
        self.assertEqual(self.done["runs"], (7, "PTI_exempt: yes\n", ""))
        self.assertIs(self.json("itself")["machine"]["exempted"], True)
        self.assertIs(self.json("none")["machine"]["exempted"], False)

    def test_what_runs_after_an_exec_is_not_recorded_as_exempt(self):
        for name in ("child-bench", "child-stat", "child-hist", "child-compare"):
            self.assertIs(self.json(name)["machine"]["exempted"], False, name)
            self.assertIn("does not inherit ptictl's exemption", self.done[name].err)
        self.assertIs(self.json("machine-stat")["machine"]["exempted"], False)
        self.assertIs(self.json("micro")["machine"]["exempted"], True)
        self.assertEqual(list(self.skips("micro")), ["exec", "gtod-int80", "gtod-vdso32"])
        self.assertIn("would not be exempt", self.skips("micro")["gtod-int80"])

    def test_a_service_keeps_no_capability(self):
        self.assertEqual(re.findall(r"\t(\w+)", self.done["server"].out), 3 * [16 * "0"])

    def test_status_lists_the_exempt_for_any_user(self):
        pid = int(self.done["server"].out.split()[0])
        self.assertEqual(self.setting("exempt", "none"), "on: pti_exempt=on asks for it")
        self.assertIn("pti_exempt=yes has no effect", self.advice("none")["ignored"])
        self.assertEqual(self.json("none")["exempt_processes"], [])
        listed = self.json("listed")["exempt_processes"]
        self.assertEqual(listed, [{"pid": pid, "uid": 65534, "name": "sleep", **NO_FLAGS}])
        self.assertEqual(self.done["counted"].out, "1\n")
        self.assertRegex(self.done["text"].out, f"Exempt processes.*\n{pid} +sleep, user 65534\n")

    def test_status_lists_a_process_whose_first_thread_has_ended(self):
        process = {"pid": int(self.done["headless"].err), "uid": 0, "name": "headless"}
        self.assertIn(process | NO_FLAGS, self.json("headless")["exempt_processes"])

    def test_the_audit_counts_the_exempt(self):
        none, one = self.json("audit-none"), self.json("audit-one")
        self.assertRegex(none["summary"], "^ok: .*; 0 exempt processes have all of the kernel$")
        self.assertRegex(one["summary"], "^ok: .*; 1 exempt process has all of the kernel$")
        self.assertEqual(self.done["audit-text"].out.splitlines()[-1], one["summary"])
        self.assertEqual(none["exempt_processes"], [])
        self.assertEqual(one["exempt_processes"], self.json("listed")["exempt_processes"])

    def test_the_audit_knows_its_reader(self):
        self.assertEqual(self.done["audit"].status, 1)
        self.assertIn("this process is exempt", self.done["audit"].out)

    def test_each_refusal_is_named(self):
        self.refused("missing", 5, "cannot run no-such-program: No such file")
        self.refused("not-a-program", 5, "cannot run /etc/passwd: Permission denied")
        self.refused("nobody", 4, "cannot exempt true: that needs CAP_SYS_RAWIO")
        self.refused("namespace", 4, "in the initial user namespace")
        self.refused("set-id", 4, "set-user-ID")
        self.refused("traced", 4, "its tracer lacks CAP_SYS_RAWIO")
        self.refused("lockdown", 4, "kernel lockdown (integrity) forbids it")


class Amd(Guest):
    machine = Machine(cpu="epyc", pti="nopcid", append="vdso32=1 tsc=unstable pti_global=text")
    commands = {"status": "ptictl status --json", "gtod": f"{BENCH} --json 'gtod*'"}

    def test_status(self):
        self.assertEqual(self.setting("pcid"), "off: pti=nopcid turns it off")
        self.assertRegex(self.setting("global"), "^entry: pti_global=text ignored: AMD CPUs")
        self.assertLessEqual({"not-needed", "pcid-off"}, set(self.advice()))

    def test_its_own_mechanisms(self):
        skips = self.skips("gtod")
        self.assertEqual(list(skips), ["gtod-sysenter", "gtod-vdso", "gtod-vdso32"])
        self.assertIn("cannot read clocksource", skips["gtod-vdso"])


class Off(Guest):
    machine = Machine(append="pti_exempt=on pti=off")
    commands = {
        "status": "ptictl status --json",
        "exempt": "ptictl exempt -- true",
        "audit": "ptictl audit",
        "audit-json": "ptictl audit --json",
    }

    def test_the_audit_fails_with_meltdown(self):
        line = "FAIL: PTI is off and this CPU has Meltdown, so the kernel can be read\n"
        self.assertEqual(self.done["audit"], (1, line, ""))
        self.assertIs(self.json("audit-json", 1)["ok"], False)

    def test_nothing_is_exempt(self):
        self.assertEqual(self.setting("exempt"), "off: pti_exempt=on ignored: PTI is off")
        self.refused("exempt", 3, "PTI is off")


class Immune(Guest):
    machine = Machine(cpu="epyc")
    commands = {"audit": "ptictl audit"}

    def test_the_audit_passes_without_pti(self):
        line = "ok: PTI is off, and this CPU does not have Meltdown\n"
        self.assertEqual(self.done["audit"], (0, line, ""))
