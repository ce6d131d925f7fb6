# SPDX-License-Identifier: GPL-2.0
"""Choosing a base and porting to one, through make on a miniature kernel and series."""

import shutil
import unittest

from lab import LabError, datafile

from .checkout import KERNEL, LINES, Checkout, changed, edit, git, populate, snapshot

TLB = "arch/x86/mm/tlb.c"
SECOND = "bases/6.18/patches/x86-second.patch"


class Choosing(Checkout):
    def test_another_version_is_refused_before_anything_is_made(self):
        before = snapshot(self.folder)
        supported = "The series is for Linux 6.12, 6.18, 7.3."
        for base in ("6.6", "6", "6.12.7", "../bases/6.12", "$(id)"):
            self.make(
                "all", f"BASE={base}", fails_with=f"BASE={base} is not supported. {supported}"
            )
        self.make("tree", "BASE=7.3", fails_with="is Linux 6.12.7, and BASE=7.3 asks for another")
        self.assertEqual(snapshot(self.folder), before)

        edit(self.linux / "Makefile", "= 12", "= 13")
        tarball = shutil.make_archive(self.folder / "t", "gztar", self.folder, self.linux.name)
        for source in (self.linux, tarball):
            self.make("test", f"LINUX_SRC={source}", fails_with=f"is Linux 6.13.7. {supported}")
        self.assertFalse((self.repo / "build").exists() or (self.folder / ".cache").exists())

    def test_the_source_implies_the_base(self):
        edit(self.linux / "Makefile", "= 12", "= 18")
        self.make("tree", "series")
        self.assertIn("hook 20", (self.repo / "build/6.18/linux" / TLB).read_text())
        self.assertEqual(len(list(self.repo.glob("build/6.18/series/*.patch"))), 2)
        self.assertFalse(self.tree.exists())


class Porting(Checkout):
    """Linux 6.18 has changed a line next to the second patch's hook."""

    def setUp(self):
        super().setUp()
        self.old = f"LINUX_SRC={self.linux}"
        self.linux, self.tree = self.folder / "6.18", self.repo / "build/6.18/linux"
        self.moved = LINES.replace("line 21", "new 21")
        makefile = KERNEL["Makefile"].replace("= 12", "= 18")
        populate(self.linux, KERNEL | {"Makefile": makefile, TLB: self.moved})

    def mend(self, old, new):
        edit(self.tree / TLB, old, new)
        (self.tree / f"{TLB}.rej").unlink()
        git(self.tree, "add", "-A")
        git(self.tree, "am", "--continue")

    def port(self):
        self.make("port", fails_with="does not fit Linux 6.18")
        self.make("refresh", fails_with="'git am' has not ended")
        self.mend("line 20", "hook 20")
        self.make("refresh")

    def rebuilt(self, file=TLB):
        self.make("clean")
        self.make("tree")
        return (self.tree / file).read_text()

    def test_only_the_hunk_that_differs_is_saved(self):
        self.make("tree", fails_with="make BASE=6.18 port")
        before = snapshot(self.repo)
        self.port()
        self.assertEqual(changed(before, snapshot(self.repo)), {SECOND, "bases/6.18/reviewed"})
        self.assertEqual((self.repo / SECOND).read_text().count("\n@@"), 1)
        hooked = self.moved.replace("line 5\n", "hook 5\n").replace("line 20", "hook 20")
        self.assertEqual(self.rebuilt(), hooked)

    def test_a_later_base_starts_from_it(self):
        self.port()
        edit(self.linux / "Makefile", "6\nPATCHLEVEL = 18", "7\nPATCHLEVEL = 3")
        self.make("tree")
        self.assertIn("hook 20\nnew 21", (self.repo / "build/7.3/linux" / TLB).read_text())

    def test_there_is_one_copy_of_an_added_file(self):
        file = "arch/x86/mm/pti/a.c"
        self.port()
        edit(self.tree / file, "line 30", "for 6.18")
        self.make("refresh")
        edit(self.repo / file, "line 2\n", "for all\n")
        both = LINES.replace("line 2\n", "for all\n")
        self.assertEqual((self.repo / file).read_text(), both)
        self.assertEqual(self.rebuilt(file), both.replace("line 30", "for 6.18"))

    def test_a_change_to_a_replaced_hunk_is_not_lost(self):
        self.port()
        edit(self.repo / "patches/x86-second.patch", "+hook 20", "+better 20")
        self.make("tree", self.old)
        self.make("tree", fails_with=f"{SECOND}: Drops: {TLB}")
        self.make("port", fails_with="does not fit")
        self.mend("hook 20", "better 20")
        self.make("refresh")
        self.assertIn("better 20\nnew 21", self.rebuilt())

    def test_a_patch_that_the_base_has_is_left_out(self):
        fix = "x86: Fix\n---\n" + (self.repo / "patches/x86-second.patch").read_text().partition(
            "a.c\n"
        )[2].replace("tlb.c", "init.c")
        populate(self.repo, {"patches/x86-fix.patch": fix})
        edit(self.repo / "patches/series", "x86-first", "x86-fix.patch\nx86-first")
        populate(self.linux, {TLB: LINES, "arch/x86/mm/init.c": LINES.replace("line 20", "fixed")})
        self.make("port", fails_with="does not fit")
        (self.tree / "arch/x86/mm/init.c.rej").unlink()
        git(self.tree, "am", "--skip")
        self.make("refresh", "series")
        letter = (self.repo / "build/6.18/series/0000-cover-letter.eml").read_text()
        self.assertIn("  1-1     One\n  2-2     Two\n", letter)
        self.assertNotIn("x86: Fix", letter)

    def test_unsaved_edits_survive(self):
        self.port()
        edit(self.tree / TLB, "line 12", "mine")
        self.make("port", fails_with="unsaved edits")
        self.make("clean", self.old, fails_with="unsaved")
        self.assertIn("mine", (self.tree / TLB).read_text())


class Tables(unittest.TestCase):
    def test_a_table_follows_the_base(self):
        tables = {
            "a": {"x": 1, "y": 1, "6.18": {"x": 2, "y": 2}, "7.3": {"y": 3}},
            "list": [{"since": "6.18", "z": 1}, {"before": "7.3", "z": 2}],
        }
        for lineage, a, listed in (
            (["6.12"], {"x": 1, "y": 1}, [2]),
            (["6.12", "6.18"], {"x": 2, "y": 2}, [1, 2]),
            (["6.12", "6.18", "7.3"], {"x": 2, "y": 3}, [1]),
        ):
            want = {"a": a, "list": [{"z": z} for z in listed]}
            self.assertEqual(datafile.for_base(tables, lineage), want)

    def test_an_unknown_base_is_an_error(self):
        with self.assertRaisesRegex(LabError, "since=6.81 is not valid"):
            datafile.for_base({"a": {"since": "6.81"}}, ["6.12"])
