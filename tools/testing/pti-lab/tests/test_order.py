# SPDX-License-Identifier: GPL-2.0
"""The check that no patch names what comes later"""

import unittest

from lab import order


def mail(message, **files):
    text = f"Subject: {message}\n---\n later_stat.c | 1 +\n"
    for path, line in files.items():
        text += f"diff --git a/{path} b/{path}\nnew file mode 100644\n+++ b/{path}\n+{line}\n"
    return text


LATER = mail(
    "Later",
    **{
        "arch/x86/late.c": "int pti_late(void) { return flush_tlb_all(); }",
        "Documentation/late.rst": "A page",
        "tools/latectl/latectl.8": "A tool",
        "tools/late_test.c": "int late_helper;",
    },
)


def too_early(message, files=()):
    patches = [order.parse("first", mail(message, **dict(files))), order.parse("later", LATER)]
    found = order.too_early(patches, lambda names: names & {"flush_tlb_all"})
    assert found["later"] == []
    return found["first"]


class Order(unittest.TestCase):
    def test_a_message_names_it(self):
        for name in ("pti_late", "late.c", "late.rst", "latectl", "late_test", "late_helper"):
            self.assertEqual(too_early(f"See {name}."), [name])

    def test_a_file_names_it(self):
        for path, line, name in (
            ("arch/x86/a.c", "int a; /* for pti_late() */", "pti_late"),
            ("arch/x86/a.c", " * pti_late() does this.", "pti_late"),
            ("arch/x86/a.h", "int pti_late(void);", "pti_late"),
            ("tools/a_test.c", 'find("pti_late");', "pti_late"),
            ("Documentation/a.rst", "``pti_late=``", "pti_late"),
            ("Documentation/a.rst", "See :doc:`late`.", "late.rst"),
            ("Documentation/a.rst", "See :doc:`this <late>`.", "late.rst"),
            ("MAINTAINERS", "F:\ttools/latectl/", "latectl"),
        ):
            with self.subTest(line):
                self.assertEqual(too_early("First", {path: line}), [name])

    def test_what_is_there_already_may_be_named(self):
        self.assertEqual(too_early("It is too late for flush_tlb_all()."), [])
        self.assertEqual(too_early("Add pti_late().", {"arch/x86/a.c": "int pti_late;"}), [])
