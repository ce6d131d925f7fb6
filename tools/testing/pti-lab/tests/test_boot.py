# SPDX-License-Identifier: GPL-2.0
"""The boot command as a user meets it, with real guests."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from lab import BUILD, LAB, TOP, share
from lab.bench.model import models
from lab.machine import Machine, qemu_command


def environment(**options):
    kept = ("PATH", "HOME", "QEMU", "XDG_CACHE_HOME", "LEAN_PTI_CACHE")
    kept += ("BASE", "LINUX_SRC", "QEMU_SRC")
    return {name: os.environ[name] for name in kept if name in os.environ} | options


def boot(**options):
    env = environment(ACCEL=os.environ.get("ACCEL", ""), **options)
    return subprocess.run([LAB / "run.py", "boot"], env=env, capture_output=True, text=True)


class Boot(unittest.TestCase):
    def test_output_and_status_are_the_command_s(self):
        done = boot(
            PTI="nopcid", CMD="cat /sys/kernel/debug/x86/pti/mode; echo 'a  $b' >&2; exit 7"
        )
        self.assertEqual((done.stdout, done.stderr, done.returncode), ("nopcid\na  $b\n", "", 7))

    def test_no_network_device(self):
        classes = boot(CMD="cat /sys/bus/pci/devices/*/class").stdout.split()
        self.assertIn("0x060000", classes)
        self.assertEqual([each for each in classes if each.startswith("0x02")], [])
        argv = qemu_command(Machine())
        self.assertEqual(argv[argv.index("-nic") + 1], "none")

    def test_guest_failures_name_the_log(self):
        for options, message in (
            ({"CMD": "echo c >/proc/sysrq-trigger"}, "Kernel panic"),
            ({"CMD": "poweroff -f"}, "stopped before"),
            ({"CMD": "sleep 1000", "TIMEOUT": "2"}, "out of time"),
            ({"CMD": "true", "QEMU": "false"}, "QEMU failed"),
        ):
            with self.subTest(message):
                done = boot(**options)
                self.assertEqual(done.returncode, 125)
                self.assertRegex(done.stderr, f"{message}.*build/.*logs/boot[.0-9]*/")

    def test_kvm_only_when_asked(self):
        self.assertNotIn("kvm", qemu_command(Machine()))
        self.assertIn("kvm", qemu_command(Machine(accel="kvm")))

    def test_wrong_option_stops_make_before_it_builds(self):
        for option, advice in (
            ("PTI=yes", "on, off, auto, nopcid"),
            ("CPU=z80", "haswell, sandybridge"),
            ("KERNEL=x", "default, debug, stock"),
            ("ACCEL=xen", "tcg"),
            ("MODEL=pentium", "skylake, sandybridge"),
            ("SEED=-1", "a number from 0"),
            ("MIXES=10001", "from 1 to 10000"),
            ("TIMEOUT=soon", "seconds"),
            ("QEMU=/nowhere", "leave it out"),
            ("IMAGE=/nowhere", "not a file"),
            ("IMAGE=README.md", "no bzImage"),
            ("SHARE=README.md", "not a folder"),
        ):
            with self.subTest(option):
                argv = ["make", "boot", option]
                done = subprocess.run(
                    argv, cwd=TOP, env=environment(), capture_output=True, text=True
                )
                self.assertRegex(done.stderr, f"^error: {option} .*{advice}.*\nmake: [^\n]*\n$")


def boot_model(name, command, **options):
    env = environment(MODEL=name, CMD=command, **options)
    return subprocess.run([LAB / "run.py", "boot"], env=env, capture_output=True, text=True)


class Models(unittest.TestCase):
    def test_ptictl_times_each_machine_s_modelled_cycles(self):
        for name, model in models().items():
            with self.subTest(name):
                done = boot_model(name, "ptictl bench --json --runs 5 --batch-us 100 flush4")
                result = json.loads(done.stdout)
                (timing,) = result["timings"]
                self.assertEqual(result["machine"]["time"], "modelled")
                self.assertEqual(result["machine"]["mode"], "on" if model.has("pcid") else "nopcid")
                self.assertAlmostEqual(timing["events"]["verw"], 2, delta=0.1)
                cycles = model.cycles(timing["events"])
                self.assertAlmostEqual(timing["median_ns"], cycles, delta=cycles / 200)

    def test_a_third_process_pushes_the_others_out_of_the_tlb(self):
        done = boot_model(
            "skylake", "ptictl bench --json --runs 5 --batch-us 100 ring2+32 ring3+32"
        )
        two, three = (each["events"]["tlb-miss"] for each in json.loads(done.stdout)["timings"])
        self.assertLess(two, 1)
        self.assertGreater(three, 3 * 32)

    def test_other_options_count_unless_they_contradict_it(self):
        command = "cd /sys/devices/system/cpu/pti; cat mode global"
        self.assertEqual(boot_model("vm", command).stdout, "nopcid\ntext\n")
        done = boot_model("skylake", command, PTI="nopcid", APPEND="pti_global=none")
        self.assertEqual(done.stdout, "nopcid\nnone\n")
        self.assertIn("leave CPU= out", boot_model("vm", command, CPU="haswell").stderr)


class OwnKernelAndFiles(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a, $b ")))

    def test_the_guest_has_a_copy(self):
        script = self.folder / "sub folder/new\nline"
        script.parent.mkdir()
        script.write_text("#!/bin/sh\necho ran\n")
        script.chmod(0o755)
        (self.folder / "link").symlink_to(TOP / "README.md")
        (self.folder / "bzImage").write_bytes((BUILD / "debug/bzImage").read_bytes())
        done = boot(
            IMAGE=str(self.folder / "bzImage"),
            SHARE=str(self.folder),
            CMD="/share/sub*/*; [ -e /share/link ] || ls /proc/lockdep; rm -r /share/*",
        )
        self.assertEqual((done.stdout, done.returncode), ("ran\n/proc/lockdep\n", 0), done.stderr)
        self.assertTrue(script.exists())

    def test_a_folder_fits_up_to_the_limit(self):
        with (self.folder / "big").open("wb") as file:
            file.truncate((share.MAX_MIB << 20) - 1)
        done = boot(SHARE=str(self.folder), CMD="stat -c %s /share/big")
        self.assertEqual(done.stdout, f"{(share.MAX_MIB << 20) - 1}\n", done.stderr)

        (self.folder / "empty").touch()
        done = boot(SHARE=str(self.folder), CMD="true")
        self.assertEqual(done.returncode, 2)
        self.assertIn(f"SHARE={self.folder} is too large for the guest", done.stderr)

    def test_only_one_kernel(self):
        done = boot(IMAGE=str(BUILD / "bzImage"), KERNEL="debug", CMD="true")
        self.assertIn("leave KERNEL= out", done.stderr)
