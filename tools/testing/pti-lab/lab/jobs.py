# SPDX-License-Identifier: GPL-2.0
"""Run jobs side by side, show progress, and end with the totals."""

import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from . import BUILD, TOP
from .results import Result, check, summary


@dataclass(frozen=True)
class Job:
    """`work` gets the folder for its logs."""

    name: str
    work: Callable[[Path], list[Result]]

    @property
    def logs(self) -> Path:
        return BUILD / "logs" / self.name


def command_job(name: str, *argv: str, cwd: Path = TOP) -> Job:
    """A host command, which passes if it exits with 0."""

    def work(logs: Path) -> list[Result]:
        logs.mkdir(parents=True, exist_ok=True)
        with (logs / "output.log").open("wb") as log:
            done = subprocess.run(
                argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False
            )
        tail = (logs / "output.log").read_text(errors="replace").splitlines()[-20:]
        return [check(name, not done.returncode, "\n    ".join(["", *tail]))]

    return Job(name, work)


def timed(job: Job) -> tuple[Job, list[Result], float]:
    start = time.monotonic()
    results = job.work(job.logs)
    lines = (f"{r.outcome} {r.name} {r.detail}".rstrip() + "\n" for r in results)
    (job.logs / "results.txt").write_text("".join(lines))
    return job, results, time.monotonic() - start


def run_all(jobs: list[Job], workers: int = 0) -> int:
    """Return the exit status for the whole run."""
    everything: list[Result] = []
    failures: list[str] = []
    pool = ThreadPoolExecutor(workers or len(os.sched_getaffinity(0)))
    try:
        futures = [pool.submit(timed, job) for job in jobs]
        for number, future in enumerate(as_completed(futures), 1):
            job, results, seconds = future.result()
            everything += results
            print(f"[{number}/{len(jobs)}] {job.name}: {summary(results)} ({seconds:.0f} s)")
            if failed := [result for result in results if result.outcome == "fail"]:
                failures += [f"FAIL {job.name}: {r.name}: {r.detail}" for r in failed]
                failures.append(f"     logs: {job.logs.relative_to(TOP)}/")
    finally:
        pool.shutdown(cancel_futures=True)
    print(*failures, summary(everything), sep="\n")
    return 1 if failures or not everything else 0
