# SPDX-License-Identifier: GPL-2.0
"""The edit loop, export and apply, run through make on a miniature kernel and series."""

import os
import shutil
from pathlib import Path

from .checkout import LINES, SERIES, Checkout, changed, edit, git, populate, snapshot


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

    def test_without_apt_all_that_is_missing_is_named_at_once(self):
        (self.folder / "bin").mkdir()
        for program in Path("/usr/bin").iterdir():
            if program.name not in ("apt-get", "bison", "cpio", "ninja", "sudo"):
                (self.folder / "bin" / program.name).symlink_to(program)
        self.env["PATH"] = f"{self.folder}/bin"
        lines = self.make("boot", "LINUX_SRC=", fails_with="has no apt").splitlines()[1:-1]
        names = [line.split()[0] for line in lines]
        self.assertEqual(names, ["bison", "cpio", "ninja", "LINUX_SRC=,", "QEMU_SRC=,"])
        self.make("tree")
