# SPDX-License-Identifier: GPL-2.0
"""Record real timings on this machine, for test_ptictl_verdicts to replay.

From tools/testing/pti-lab, on an otherwise idle machine:

    python3 -m tests.record_noise busy 61 >tests/results/noise-busy.json
    python3 -m tests.record_noise quiet 29 >tests/results/noise-idle.json

"busy" repeats the same work under a load that comes and goes. "quiet" alternates it with
20% more work. Neither needs a particular kernel, or changes a setting.

noise-steady.json is "quiet" while another program keeps one of two CPUs busy.
noise-early.json is "busy" with a ptictl that took no rounds and did not record the load.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from .test_ptictl import SOURCE

MICRO = ("getppid", "lseek", "compute")
TURNS, MORE_TURNS = 400000, 480000
LOOP = ("awk", "{ for (i = 0; i < $1; i++); }", "policy")
# The seconds for which the load on a CPU stays on, or off
SPELLS = (0.01, 0.1, 0.5, 1, 2, 4)

# A policy is the number of turns for LOOP, in a plain file.
STAND_INS = """
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include "knobs.h"
bool __wrap_policies_read(struct policies *p) { return (p->current = read_text("policy")); }
void __wrap_policy_check(void) { }
int __wrap_policy_open(void) { return open("policy", O_WRONLY | O_CLOEXEC); }
bool __wrap_policy_write(int fd, char *name) { return pwrite(fd, name, strlen(name), 0) > 0; }
"""


def build(folder, percent):
    """A ptictl with those policies, whose "compute" does `percent` of its work."""
    source = shutil.copytree(SOURCE, folder / str(percent))
    (source / "stand_ins.c").write_text(STAND_INS)
    before, after = (source / "bench/syscall.c").read_text().split("count *= 100")
    (source / "bench/syscall.c").write_text(f"{before}count *= {percent}{after}")
    wraps = ("policies_read", "policy_check", "policy_open", "policy_write")
    flags = " ".join(f"-Wl,--wrap={name}" for name in wraps)
    subprocess.run(["make", "-sC", source, "WARNINGS=", f"LDFLAGS={flags}"], check=True)
    return source / "ptictl"


def come_and_go(cpu):
    os.sched_setaffinity(0, {cpu})
    while multiprocessing.parent_process().is_alive():
        until = time.monotonic() + random.choice(SPELLS)
        while time.monotonic() < until:
            bytearray(1 << 20)
        time.sleep(random.choice(SPELLS))


def run(program, *args, turns=TURNS):
    """What a comparison reads of a result, with four digits of each sample."""
    folder = program.parent
    (folder / "policy").write_text(str(turns))
    result = json.loads(subprocess.check_output([program, "--json", *args], cwd=folder))
    unit = 1 if "--" not in args else 1000
    samples = [
        [float(f"{ns / unit:.4g}") for ns in timing["samples_ns"]] for timing in result["timings"]
    ]
    samples = [[int(each) if each.is_integer() else each for each in row] for row in samples]
    return {"samples": samples} | ({"busy": round(result["busy"], 3)} if "busy" in result else {})


def one_round(same, more):
    """The microbenchmarks are in nanoseconds, and the rest in microseconds."""
    yield "micro", run(same, "bench", *MICRO)
    if more:
        yield "micro-more", run(more, "bench", *MICRO)
    yield "command", run(same, "bench", "--", *LOOP)
    if more:
        yield "command-more", run(same, "bench", "--", *LOOP, turns=MORE_TURNS)
    policies = f"{TURNS},{MORE_TURNS if more else TURNS}"
    yield "flush", run(same, "compare", "--flush", policies, "--", *LOOP)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("load", choices=("busy", "quiet"))
    parser.add_argument("rounds", type=int)
    args, series = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as folder:
        same = build(Path(folder), 100)
        more = build(Path(folder), 120) if args.load == "quiet" else None
        for cpu in os.sched_getaffinity(0) if args.load == "busy" else ():
            multiprocessing.Process(target=come_and_go, args=(cpu,), daemon=True).start()
        for _ in range(args.rounds):
            for name, result in one_round(same, more):
                series.setdefault(name, []).append(json.dumps(result, separators=",:"))
    lists = (f'"{name}": [\n' + ",\n".join(runs) + "\n]" for name, runs in series.items())
    print("{" + ",\n".join(lists) + "}")


if __name__ == "__main__":
    main()
