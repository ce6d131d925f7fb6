# SPDX-License-Identifier: GPL-2.0
"""Choosing jobs, running them, and where their logs and times go."""

import contextlib
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from lab import LAB, LabError, cli, jobs, logs
from lab.jobs import Job
from lab.results import Result

JOBS = [Job(name, lambda _: [Result("it", "pass")]) for name in ("a.1", "a.2", "b")]


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Choosing(unittest.TestCase):
    def chosen(self, only, among=JOBS):
        with mock.patch.dict(os.environ, ONLY=only):
            return [job.name for job in cli.chosen_jobs(among)]

    def test_patterns_add_up(self):
        self.assertEqual(self.chosen("b a.2 *2"), ["a.2", "b"])
        self.assertEqual(self.chosen(" "), ["a.1", "a.2", "b"])

    def test_each_pattern_must_match(self):
        for only in ("typo", "a.* typo"):
            self.assertRaisesRegex(LabError, "ONLY=typo matches no job", self.chosen, only)

    def test_no_job_is_an_error(self):
        self.assertRaisesRegex(LabError, "no job", self.chosen, "", [])
        self.assertRaisesRegex(LabError, "no job", jobs.run_all, [], Path())

    def test_every_target_refuses_a_typing_error(self):
        for target in ("lint", "test", "test-full", "mutants", "mutants-full", "bench"):
            env = {**os.environ, "ONLY": "typo"}
            done = subprocess.run([LAB / "run.py", target], env=env, capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stderr[:17]), (2, "error: ONLY=typo "), target)


class Running(InFolder):
    def run_all(self, chosen):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            return jobs.run_all(chosen, self.folder), output.getvalue()

    def test_times_are_recorded_and_the_slowest_are_printed(self):
        def timed(job, folder):
            return jobs.Finished(job.name, job.work(folder), seconds=int(job.name))

        with mock.patch.object(jobs, "run_one", timed):
            status, output = self.run_all([Job(str(n), JOBS[0].work) for n in range(7)])
        rows = (self.folder / "jobs.tsv").read_text().splitlines()
        self.assertCountEqual(rows[1:], [f"{n}\t{n}.0\t1\t0\t0" for n in range(7)])
        slowest = [line.split()[-1] for line in output.splitlines() if " s  " in line]
        self.assertEqual((status, slowest), (0, ["6", "5", "4", "3", "2"]))

    def test_a_job_without_results_fails(self):
        status, output = self.run_all([*JOBS, Job("idle", lambda _: [])])
        self.assertEqual(status, 1)
        self.assertIn("FAIL idle: idle: it checked nothing", output)

    def test_nothing_is_left_of_an_earlier_run(self):
        self.run_all(JOBS)
        (self.folder / "b/old.log").touch()
        self.run_all(JOBS[2:])
        self.assertEqual([path.name for path in self.folder.glob("b/*")], ["results.txt"])
        self.assertEqual(len((self.folder / "jobs.tsv").read_text().splitlines()), 2)


class Logs(InFolder):
    def test_two_runs_at_once_get_two_folders(self):
        wanted = self.folder / "test"
        with logs.claim(wanted) as first, logs.claim(wanted) as second:
            self.assertEqual((first.name, second.name), ("test", "test.2"))
            self.assertTrue(first.is_dir() and second.is_dir())
        with logs.claim(wanted) as again:
            self.assertEqual(again, wanted)
