# SPDX-License-Identifier: GPL-2.0
"""The edit loop, export and apply, run through make on a miniature kernel and series."""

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


class EditLoop(Checkout):
    def setUp(self):
        super().setUp()
        self.make("tree")
        self.saved = snapshot(self.repo)

    def assert_saved(self, *names):
        self.assertEqual(changed(self.saved, snapshot(self.repo)), set(names))

    def test_tree_has_one_commit_for_each_patch(self):
        subjects = git(self.tree, "log", "--format=%s")
        self.assertEqual(subjects, "x86: Second\nx86: First\nLinux 6.12.7\n")
        self.assertEqual((self.tree / "arch/x86/mm/pti/Kconfig").read_text(), SERIES["Kconfig"])
        self.assertIn("a\n\nX86 LEAN\nF:\td\n\nX86 MM\n", (self.tree / "MAINTAINERS").read_text())

    def test_round_trip_touches_nothing(self):
        before = snapshot(self.tree)
        self.make("refresh")
        self.make("tree")
        self.assert_saved()
        self.assertEqual(snapshot(self.tree), before)

    def test_repository_edit_touches_only_that_file(self):
        before = snapshot(self.tree)
        edit(self.repo / "Kconfig", "LEAN", "MEAN")
        self.make("tree")
        self.assertEqual(changed(before, snapshot(self.tree)), {"arch/x86/mm/pti/Kconfig"})

    def test_added_files_go_home(self):
        edit(self.tree / "arch/x86/mm/pti/a.c", "line 1", "new")
        edit(self.tree / "arch/x86/mm/pti/Kconfig", "LEAN", "MEAN")
        edit(self.tree / "MAINTAINERS", "F:\td", "F:\te")
        before = snapshot(self.tree)
        self.make("refresh")
        self.assert_saved("arch/x86/mm/pti/a.c", "Kconfig", "MAINTAINERS")
        self.assertEqual((self.repo / "MAINTAINERS").read_text(), "X86 LEAN\nF:\te\n")
        self.assertEqual(snapshot(self.tree), before)
        self.assertEqual(git(self.tree, "status", "--porcelain"), "")

    def test_each_edit_of_a_shared_file_finds_its_patch(self):
        edit(self.tree / "arch/x86/mm/tlb.c", "hook 5\n", "hook 5\nmore\n")
        edit(self.tree / "arch/x86/mm/tlb.c", "hook 20", "other")
        self.make("refresh")
        self.assert_saved("patches/x86-first.patch", "patches/x86-second.patch")
        self.assertIn("+hook 5\n+more\n", (self.repo / "patches/x86-first.patch").read_text())
        self.assertIn("-line 20\n+other\n", (self.repo / "patches/x86-second.patch").read_text())

    def test_edit_far_from_any_hunk_needs_a_patch_name(self):
        edit(self.tree / "arch/x86/mm/tlb.c", "line 12\n", "line 12\nmore\n")
        self.make("refresh", fails_with="PATCH=")
        self.assert_saved()
        # The second patch's line numbers move, and it must not be rewritten for that.
        self.make("refresh", "PATCH=first")
        self.assert_saved("patches/x86-first.patch")
        self.assertIn("+more\n", (self.repo / "patches/x86-first.patch").read_text())

    def test_edit_on_a_later_hunk_is_refused(self):
        edit(self.tree / "arch/x86/mm/tlb.c", "hook 20", "other")
        self.make("refresh", "PATCH=first", fails_with="overlaps")
        self.assert_saved()
        self.assertIn("other", (self.tree / "arch/x86/mm/tlb.c").read_text())

    def test_new_and_deleted_files(self):
        populate(self.tree, {"arch/x86/mm/pti/b.c": "b\n"})
        (self.tree / "arch/x86/mm/pti/a.c").unlink()
        self.make("refresh", "PATCH=second")
        self.assert_saved("arch/x86/mm/pti/a.c", "arch/x86/mm/pti/b.c", "patches/x86-second.patch")

    def test_new_commit_becomes_a_patch(self):
        edit(self.tree / "arch/x86/mm/init.c", "line 9", "hook")
        git(self.tree, "commit", "-am", "x86: Third")
        self.make("refresh")
        self.assert_saved("patches/series", "patches/x86-third.patch")
        listed = (self.repo / "patches/series").read_text()
        self.assertEqual(listed, SERIES["patches/series"] + "x86-third.patch\n")

    def test_unsaved_edit_survives_other_changes(self):
        edit(self.tree / "arch/x86/mm/init.c", "line 9", "mine")
        edit(self.repo / "arch/x86/mm/pti/a.c", "line 1", "theirs")
        self.make("tree")
        self.make("clean", fails_with="unsaved")
        self.assertIn("mine", (self.tree / "arch/x86/mm/init.c").read_text())
        self.assertIn("theirs", (self.tree / "arch/x86/mm/pti/a.c").read_text())

    def test_edit_on_both_sides_loses_neither(self):
        edit(self.tree / "arch/x86/mm/pti/a.c", "line 30", "mine")
        edit(self.repo / "arch/x86/mm/pti/a.c", "line 1", "theirs")
        self.make("tree", fails_with="arch/x86/mm/pti/a.c")
        self.make("refresh", fails_with="arch/x86/mm/pti/a.c")
        # The way out that the message gives
        git(self.tree, "stash", "-u")
        self.make("tree")
        git(self.tree, "stash", "pop")
        self.make("refresh")
        merged = (self.repo / "arch/x86/mm/pti/a.c").read_text()
        self.assertTrue(merged.startswith("theirs") and merged.endswith("mine\n"))

    def test_unsaved_commit_survives(self):
        git(self.tree, "commit", "--allow-empty", "-m", "mine")
        edit(self.repo / "Kconfig", "LEAN", "MEAN")
        self.make("tree", fails_with="unsaved commits")
        self.assertEqual(git(self.tree, "log", "-1", "--format=%s"), "mine\n")


class FileOfTwoPatches(Checkout):
    """The third patch changes line 10 of a file that the second adds."""

    FILE = "arch/x86/mm/pti/a.c"

    def setUp(self):
        super().setUp()
        self.make("tree")
        edit(self.tree / self.FILE, "line 10", "third")
        edit(self.tree / "MAINTAINERS", "F:\td\n", "F:\td\nF:\te\n")
        git(self.tree, "commit", "-am", "x86: Third")
        self.make("refresh")

    def versions(self):
        """The file after each of the two, in a new work tree"""
        self.make("clean")
        self.make("tree")
        self.assertEqual((self.repo / self.FILE).read_text(), (self.tree / self.FILE).read_text())
        return [git(self.tree, "show", f"{commit}:{self.FILE}") for commit in ("HEAD^", "HEAD")]

    def test_the_repository_has_the_last_version(self):
        self.assertEqual(self.versions(), [LINES, LINES.replace("line 10", "third")])
        self.assertEqual((self.repo / "MAINTAINERS").read_text(), "X86 LEAN\nF:\td\nF:\te\n")
        self.assertIn("F:\td\n\nX86 MM", git(self.tree, "show", "HEAD^:MAINTAINERS"))

    def check_edits_in(self, root):
        edit(root / self.FILE, "line 8\n", "")
        edit(root / self.FILE, "third", "mended")
        edit(root / self.FILE, "line 30", "second")
        self.make("refresh")
        second = LINES.replace("line 8\n", "").replace("line 30", "second")
        self.assertEqual(self.versions(), [second, second.replace("line 10", "mended")])

    def test_edits_in_the_work_tree(self):
        self.check_edits_in(self.tree)

    def test_edits_in_the_repository(self):
        self.check_edits_in(self.repo)

    def test_a_build_names_the_way_out(self):
        edit(self.repo / self.FILE, "third", "mended")
        self.make("tree", fails_with="Run 'make refresh'")

    def test_edits_on_both_sides_lose_neither(self):
        edit(self.repo / self.FILE, "third", "theirs")
        edit(self.tree / self.FILE, "line 30", "mine")
        self.make("refresh", fails_with="changed both")
        self.assertIn("theirs", (self.repo / self.FILE).read_text())
        self.assertIn("mine", (self.tree / self.FILE).read_text())


class Sources(Checkout):
    def test_cover_letter(self):
        self.make("series")
        letter = (self.repo / "build/series/0000-cover-letter.eml").read_text()
        self.assertIn("Subject: [PATCH 0/2] x86: A & B\n", letter)
        self.assertIn("For Linux 6.12.7.\n  1-1     One\n  2-2     Two\n| yes |\nEnd\n", letter)
        self.assertIn("  x86: Second\n", letter)

    def test_the_lists_may_be_saved_by_any_editor(self):
        for name in ("patches/series", "patches/cover-letter"):
            text = "\ufeff" + SERIES[name].rstrip().replace("\n", " \r\n")
            (self.repo / name).write_bytes(text.encode())
        self.test_cover_letter()

    def test_exported_series_applies_with_git_am(self):
        self.make("series", "tree")
        git(self.linux, "init")
        git(self.linux, "add", "-f", ".")
        git(self.linux, "commit", "-m", "pristine")
        git(self.linux, "am", *sorted(self.repo.glob("build/series/0*.patch")))
        ours, theirs = snapshot(self.tree), snapshot(self.linux)
        del ours[".gitignore"], theirs[".gitignore"]
        self.assertEqual({k: v[0] for k, v in ours.items()}, {k: v[0] for k, v in theirs.items()})

    def test_apply_patches_once(self):
        self.make("apply")
        self.assertIn("hook 20", (self.linux / "arch/x86/mm/tlb.c").read_text())
        self.assertEqual((self.linux / "arch/x86/mm/pti/a.c").read_text(), LINES)
        self.make("apply", fails_with="already has the series")

    def test_apply_is_all_or_nothing(self):
        edit(self.linux / "arch/x86/mm/tlb.c", "line 20", "moved")
        before = snapshot(self.linux)
        self.make("apply", fails_with="patches/x86-second.patch does not apply to Linux 6.12.7")
        self.assertEqual(snapshot(self.linux), before)

    def test_tarball(self):
        tarball = shutil.make_archive(self.folder / "linux", "xztar", self.folder, self.linux.name)
        self.make("tree", f"LINUX_SRC={tarball}")
        self.assertIn("hook 5", (self.tree / "arch/x86/mm/tlb.c").read_text())
        os.truncate(tarball, 100)
        self.make("tree", f"LINUX_SRC={tarball}", fails_with="cannot unpack")

    def test_build_output_stays_behind(self):
        populate(self.linux, {".config": "", "arch/x86/mm/tlb.o": ""})
        self.make("tree")
        self.assertEqual(snapshot(self.tree).keys() & {".config", "arch/x86/mm/tlb.o"}, set())

    def test_wrong_sources(self):
        self.make("tree", "LINUX_SRC=/nowhere", fails_with="/nowhere does not exist")
        self.make("tree", f"LINUX_SRC={self.repo}/scripts", fails_with="not a Linux source tree")
        self.make("apply", "LINUX_SRC=", fails_with="name the tree")
        self.make("tree", "LEAN_PTI_CACHE=a b", fails_with="LEAN_PTI_CACHE")
        edit(self.linux / "Makefile", "= 12", "= 6")
        self.make("tree", fails_with="is Linux 6.6.7")

    def test_missing_file(self):
        (self.repo / "arch/x86/mm/pti/a.c").unlink()
        self.make("tree", fails_with="adds arch/x86/mm/pti/a.c, which does not exist")

    def test_package_that_cannot_be_installed(self):
        programs = {"dpkg-query": "echo installed git", "apt-get": "false", "sudo": "false"}
        for name, body in programs.items():
            populate(self.folder, {f"bin/{name}": f"#!/bin/sh\n{body}\n"})
            (self.folder / "bin" / name).chmod(0o755)
        self.env["PATH"] = f"{self.folder}/bin:{self.env['PATH']}"
        self.make("tree", fails_with="apt-get install xz-utils")
