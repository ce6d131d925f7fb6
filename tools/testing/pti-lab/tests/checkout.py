# SPDX-License-Identifier: GPL-2.0
"""A checkout with a miniature kernel and series, for the tests that run make."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from lab import TOP

LINES = "".join(f"line {n}\n" for n in range(1, 31))
KERNEL = {
    "Makefile": "# A kernel\nVERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 7\n",
    "MAINTAINERS": "X86 ENTRY\nF:\ta\n\nX86 MM\nF:\tb\n\nZSTD\nF:\tc\n",
    ".gitignore": ".*\n*.o\n/*\n",
    "arch/x86/mm/tlb.c": LINES,
    "arch/x86/mm/init.c": LINES,
}


def hunk(line):
    return (
        "diff --git a/arch/x86/mm/tlb.c b/arch/x86/mm/tlb.c\n"
        "--- a/arch/x86/mm/tlb.c\n+++ b/arch/x86/mm/tlb.c\n"
        f"@@ -{line - 3},7 +{line - 3},7 @@\n"
        + "".join(f" line {n}\n" for n in range(line - 3, line))
        + f"-line {line}\n+hook {line}\n"
        + "".join(f" line {n}\n" for n in range(line + 1, line + 4))
    )


SERIES = {
    "patches/series": "# One\nx86-first.patch\n\n# Two\nx86-second.patch\n",
    "patches/cover-letter": "x86: A & B\n\nFor @BASE@.\n@TOPICS@\n@FIGURES@\nEnd\n",
    "docs/figures.md": "| no |\n<!-- make figures: summary -->\n\n| yes |\n\n<!-- end -->\n",
    "patches/x86-first.patch": "x86: First\n\nWhy.\n---\nAdds: MAINTAINERS\nAdds: Kconfig\n\n"
    + hunk(5),
    "patches/x86-second.patch": "x86: Second\n\nWhy.\n---\nAdds: arch/x86/mm/pti/a.c\n\n"
    + hunk(20),
    "bases/6.12/source": "",
    "bases/6.12/reviewed": "# What has been reviewed\n",
    "bases/6.18/from": "6.12\n",
    "bases/7.3/from": "6.18\n",
    "MAINTAINERS": "X86 LEAN\nF:\td\n",
    "Kconfig": "config LEAN_PTI\n",
    "arch/x86/mm/pti/a.c": LINES,
}


def populate(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def snapshot(root):
    return {
        str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in root.rglob("*")
        if path.is_file() and not {"build", ".git"} & set(path.relative_to(root).parts)
    }


def changed(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def git(root, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@project.invalid"]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_EDITOR": "true"}
    argv = ["git", *identity, "-C", root, *args]
    return subprocess.run(argv, env=env, check=True, capture_output=True, text=True).stdout


class Checkout(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.repo = self.folder / "a checkout's $name"
        self.linux = self.folder / "linux source"
        self.tree = self.repo / "build/linux"
        populate(self.linux, KERNEL)
        populate(self.repo, SERIES)
        shutil.copytree(TOP / "scripts", self.repo / "scripts")
        shutil.copy(TOP / "Makefile", self.repo)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}

    def make(self, *args, fails_with=None):
        argv = ["make", f"LINUX_SRC={self.linux}", *args]
        done = subprocess.run(argv, cwd=self.repo, env=self.env, capture_output=True, text=True)
        self.assertEqual(done.returncode != 0, fails_with is not None, done.stderr)
        if fails_with:
            self.assertIn(fails_with, done.stderr)
            self.assertEqual(done.stderr.count("error: "), 1, done.stderr)
        return done.stderr
