# SPDX-License-Identifier: GPL-2.0
"""Run jobs side by side, show progress, and end with the totals and the slowest."""

import os
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from . import TOP, LabError
from .results import Result, check, summary

SLOWEST = 5


@dataclass(frozen=True)
class Job:
    """`work` gets an empty folder for its logs."""

    name: str
    work: Callable[[Path], list[Result]]


@dataclass(frozen=True)
class Finished:
    name: str
    results: list[Result]
    seconds: float

    def row(self) -> str:
        count = Counter(result.outcome for result in self.results)
        cells = (self.name, f"{self.seconds:.1f}", count["pass"], count["fail"], count["skip"])
        return "\t".join(map(str, cells))


def command_job(name: str, *argv: str, cwd: Path = TOP) -> Job:
    """A host command, which passes if it exits with 0. JOB_LOGS names its folder."""

    def work(logs: Path) -> list[Result]:
        env = {**os.environ, "JOB_LOGS": str(logs)}
        with (logs / "output.log").open("wb") as log:
            status = subprocess.call(
                argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        tail = (logs / "output.log").read_text(errors="replace").splitlines()[-20:]
        return [check(name, not status, "\n    ".join(["", *tail]))]

    return Job(name, work)


def run_one(job: Job, logs: Path) -> Finished:
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir()
    start = time.monotonic()
    results = job.work(logs) or [Result(job.name, "fail", "it checked nothing")]
    lines = (f"{r.outcome} {r.name} {r.detail}".rstrip() + "\n" for r in results)
    (logs / "results.txt").write_text("".join(lines))
    return Finished(job.name, results, time.monotonic() - start)


def print_ending(done: list[Finished], logs: Path, seconds: float) -> None:
    folder = os.path.relpath(logs, TOP)
    if len(done) > SLOWEST:
        print(f"The slowest jobs; {folder}/jobs.tsv has all:")
        for job in sorted(done, key=lambda job: -job.seconds)[:SLOWEST]:
            print(f"{job.seconds:7.0f} s  {job.name}")
    for job in done:
        if failed := [result for result in job.results if result.outcome == "fail"]:
            print(*(f"FAIL {job.name}: {r.name}: {r.detail}" for r in failed), sep="\n")
            print(f"     logs: {folder}/{job.name}/")
    minutes, rest = divmod(round(seconds), 60)
    print(f"{summary(r for job in done for r in job.results)} in {minutes} min {rest} s")


def run_all(jobs: list[Job], logs: Path, workers: int = 0) -> int:
    """Return the exit status for the whole run."""
    if not jobs:
        raise LabError("there is no job to run")
    done: list[Finished] = []
    start = time.monotonic()
    pool = ThreadPoolExecutor(workers or len(os.sched_getaffinity(0)))
    try:
        with (logs / "jobs.tsv").open("w", buffering=1) as table:
            print("job\tseconds\tpassed\tfailed\tskipped", file=table)
            for future in as_completed([pool.submit(run_one, j, logs / j.name) for j in jobs]):
                done.append(job := future.result())
                print(job.row(), file=table)
                progress = f"[{len(done)}/{len(jobs)}]"
                print(f"{progress} {job.name}: {summary(job.results)} ({job.seconds:.0f} s)")
    finally:
        pool.shutdown(cancel_futures=True)
    print_ending(done, logs, time.monotonic() - start)
    return int(any(result.outcome == "fail" for job in done for result in job.results))
