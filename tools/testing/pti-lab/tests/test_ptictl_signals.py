# SPDX-License-Identifier: GPL-2.0
"""A signal to ptictl ends all that its command has started, and nothing else."""

import contextlib
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

from lab import BUILD

from . import test_ptictl

BENCH = (BUILD / "ptictl", "bench", "--runs", "1", "--warmup", "0", "--", "sh", "-c")
# Each process that must end gives its PID when it is ready.
SLEEPER = "sh -c 'echo $$ >&2; exec sleep 60'"
DEAF = "trap '' TERM; echo $$ >&2; exec sleep 60"


def alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def clear_away(pids):
    for pid in filter(alive, pids):
        os.kill(pid, signal.SIGKILL)


class Signals(test_ptictl.Case):
    def start(self, argv, count, **options):
        options |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "cwd": self.folder}
        process = self.enterContext(subprocess.Popen(argv, **options))
        self.addCleanup(process.kill)
        pids = [int(process.stderr.readline()) for _ in range(count)]
        self.addCleanup(clear_away, pids)
        return process, pids

    def ends(self, process, sig, pids):
        self.assertEqual(process.wait(30), -sig)
        self.assertEqual([pid for pid in pids if alive(pid)], [])

    def on_terminal(self, script, count):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        argv = ("env", "--default-signal", "setsid", "--ctty", *BENCH, script)
        return keyboard, *self.start(argv, count, stdin=terminal)

    def test_children_orphans_and_daemons_end(self):
        for sig in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            with self.subTest(sig.name):
                script = f"(setsid {SLEEPER} &); {SLEEPER} | {SLEEPER}; true"
                process, pids = self.start(("env", "--default-signal", *BENCH, script), 3)
                process.send_signal(sig)
                self.ends(process, sig, pids)

    def test_a_child_may_clean_up_and_a_deaf_one_is_killed(self):
        tidy = "trap 'sleep 0.1; echo done >tidied; exit' TERM; echo $$ >&2; while :; do :; done"
        process, pids = self.start((*BENCH, 'sh -c "$0" & sh -c "$1"; true', tidy, DEAF), 2)
        process.terminate()
        self.ends(process, signal.SIGTERM, pids)
        self.assertEqual((self.folder / "tidied").read_text(), "done\n")

    def test_a_second_signal_ends_a_deaf_command(self):
        script = "trap 'echo heard >&2' TERM; echo $$ >&2; while :; do sleep 0.1 & wait; done"
        process, pids = self.start((*BENCH, script), 1)
        process.terminate()
        self.assertIn(b"heard\n", process.stderr)
        process.terminate()
        self.ends(process, signal.SIGTERM, pids)

    def test_sigkill_takes_the_command_along(self):
        process, pids = self.start((*BENCH, DEAF), 1)
        process.kill()
        for _ in range(1000):
            time.sleep(0.01 * alive(pids[0]))
        self.ends(process, signal.SIGKILL, pids)

    def test_a_child_from_before_ptictl_is_spared(self):
        argv = ("sh", "-c", 'sleep 60 & echo $! >&2; exec "$@"', "sh", *BENCH, f"{SLEEPER}; true")
        process, (stranger, child) = self.start(argv, 2)
        process.terminate()
        self.ends(process, signal.SIGTERM, [child])
        self.assertTrue(alive(stranger))

    def test_the_command_reads_the_terminal(self):
        keyboard, process, _ = self.on_terminal("read line </dev/tty; echo $line >&2", 0)
        os.write(keyboard, b"typed\n")
        self.assertEqual((process.wait(30), process.stderr.read()), (0, b"typed\n"))

    def test_ctrl_c_ends_background_jobs_too(self):
        keyboard, process, pids = self.on_terminal(f"trap '' HUP; {SLEEPER} & {SLEEPER}; true", 2)
        os.write(keyboard, b"\x03")
        self.ends(process, signal.SIGINT, pids)

    def test_the_command_sees_its_daemon_go(self):
        script = "pid=$(sleep 60 >&- & echo $!); kill $pid; while kill -0 $pid; do :; done"
        process, _ = self.start((*BENCH, script), 0)
        self.assertEqual(process.wait(30), 0)
