# SPDX-License-Identifier: GPL-2.0
"""The build's check that stock's code is as it was reviewed."""

import re
import shutil
import subprocess
import tempfile
import unittest
from itertools import chain
from pathlib import Path

from lab import BUILD

LINUX = BUILD / "linux"
HERE = "arch/x86/mm/pti/stock"
WATCHED = [line.split() for line in (LINUX / HERE / "watched").read_text().splitlines()]
CODE = [(words[1], name) for words in WATCHED if words[:1] == ["code"] for name in words[2:]]
USES = {words[1]: words[3:] for words in WATCHED if words[:1] == ["uses"]}

NEW_USES = {
    "exits": "sysretq",
    "idt_loads": "load_idt(&descr);",
    "cr3": "write_cr3(__pa(pgd));",
    "user_pcid": "invalidate_user_asid(asid);",
    "pti": "if (cpu_feature_enabled(X86_FEATURE_PTI))",
    "other_flushes": "pv_ops.mmu.flush_tlb_user = hv_flush;",
    "kernel_flushes": "flush_tlb_kernel_range(start, end);",
    "globals": "set_pte(pte, pfn_pte(pfn, __pgprot(__PAGE_KERNEL)));",
    "vma_protections": "entry = mk_pte(page, vma->vm_page_prot);",
    "table_moves": "pmd_populate(mm, new_pmd, pmd_pgtable(pmd));",
    "top_entries": "p4d_populate(mm, p4d, pud);",
    "new_pgds": "pgd = pgd_alloc(&special_mm);",
    "entry_addresses": "wrmsrl(MSR_LSTAR, entry);",
    "text_addresses": "if (__kernel_text_address(ip))",
    "user_mappings": "pti_clone_pgtable(start, end, level);",
    "page_flushes": "flush_tlb_one_kernel(addr);",
    "predictor": "clear_thread_flag(TIF_SPEC_IB);",
    "dumpable": "if (get_dumpable(mm) != SUID_DUMP_USER)",
}

# The first line of a definition, with its name, and the start of its last line
DEFINITIONS = (
    (r"SYM_\w*START\w*\((\w+)\)", r"SYM_[A-Z]*_END"),
    (r"\.macro\s+(\w+)", r"\.endm"),
    (r"(?:[A-Za-z_][^(]*[ *])?(\w+)\(.*[^;]$", r"\}"),
)


def git(*args):
    return subprocess.check_output(["git", "-C", LINUX, *args], text=True, errors="replace")


def definitions(file, text):
    """Each function or assembler macro, with its text"""
    kinds = DEFINITIONS[:2] if file.endswith(".S") else DEFINITIONS[1:]
    name = end = first = None
    # A declaration can have several lines too.
    text = re.sub(r"^extern [^;{]*;", "", text, flags=re.M)
    lines = text.split("\n")
    for number, line in enumerate(lines):
        for start, last in kinds:
            if (found := re.match(start, line)) and (not name or last == r"\}"):
                name, end, first = found[1], last, number
        if name and re.match(end, line):
            yield name, "\n".join(lines[first : number + 1])
            name = None


def hooked():
    """The base's definitions that the series changes"""
    base = git("rev-list", "--max-parents=0", "HEAD").strip()
    for file in git("diff", "--name-only", "--diff-filter=M", base, "--", "*.[chS]").split():
        before = set(definitions(file, git("show", f"{base}:{file}")))
        after = set(definitions(file, (LINUX / file).read_text(errors="replace")))
        yield from ((file, name) for name, _ in before - after)


class Hooks(unittest.TestCase):
    def test_each_function_with_a_hook_is_watched(self):
        found = set(hooked())
        self.assertIn(("arch/x86/mm/tlb.c", "flush_tlb_func"), found)
        self.assertIn(("arch/x86/entry/entry_64.S", "paranoid_exit"), found)
        self.assertEqual(sorted(found - set(CODE)), [])


class Check(unittest.TestCase):
    def setUp(self):
        """Copy the files that the check has looked at."""
        self.tree = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a tree ")))
        shutil.copytree(LINUX / HERE, self.tree / HERE)
        reviewed = (LINUX / HERE / "reviewed").read_text()
        for file in set(re.findall(r"^[^#\s]+", reviewed, re.MULTILINE)):
            (self.tree / file).parent.mkdir(parents=True, exist_ok=True)
            if (LINUX / file).exists():
                shutil.copy(LINUX / file, self.tree / file)
        for folder in chain(*USES.values()):
            (self.tree / folder).mkdir(exist_ok=True)

    def check(self, *options):
        argv = [self.tree / HERE / "check.sh", *options, self.tree]
        done = subprocess.run(argv, capture_output=True, text=True)
        self.assertEqual(bool(done.returncode), bool(done.stderr), done.stderr)
        return re.findall(r"^error: (.*)", done.stderr, re.MULTILINE)

    def edit(self, file, pattern, replacement):
        path = self.tree / file
        text, count = re.subn(pattern, replacement, path.read_text(), flags=re.MULTILINE)
        self.assertGreater(count, 0, pattern)
        path.write_text(text)

    def add_mitigation(self):
        for file in ("arch/x86/entry/entry_64.S", "arch/x86/entry/entry_64_compat.S"):
            self.edit(file, r"^\tCLEAR_CPU_BUFFERS$", r"\g<0>\n\tlfence")

    def test_unchanged_passes(self):
        self.assertEqual(self.check(), [])

    def test_comments_and_blanks_do_not_count(self):
        self.edit("arch/x86/entry/entry_64.S", r"^\tswapgs$", "/* iretq\n */\n  swapgs\t// %cr3")
        self.assertEqual(self.check(), [])

    def test_a_new_step_in_the_exits_names_each(self):
        self.add_mitigation()
        self.assertEqual(
            self.check(),
            [
                "arch/x86/entry/entry_64.S: entry_SYSCALL_64 has changed",
                "arch/x86/entry/entry_64.S: common_interrupt_return has changed",
                "arch/x86/entry/entry_64.S: entry_SYSCALL32_ignore has changed",
                "arch/x86/entry/entry_64_compat.S: entry_SYSCALL_compat has changed",
            ],
        )

    def test_accepting_keeps_the_old_state_too(self):
        self.add_mitigation()
        self.assertEqual(self.check("--accept"), [])
        self.assertEqual(self.check(), [])
        shutil.copy(LINUX / "arch/x86/entry/entry_64.S", self.tree / "arch/x86/entry")
        self.assertEqual(self.check(), [])

    def test_the_last_line_of_each_definition_counts(self):
        for file, name in CODE:
            start = rf"^(?:SYM_\w+\({name}\)|\.macro {name}\b|(?:\w.*[ *])?{name}\([^;]*?\n\{{)"
            body = rf"{start}[\s\S]*?\n(?=SYM_\w+_END|\.endm|\}})|^#define {name}\s(?:\\\n)?"
            self.edit(file, body, r"\g<0>\tnop\n")
        found = self.check()
        for file, name in CODE:
            self.assertIn(f"{file}: {name} has changed", found)

    def test_a_new_use_of_each_kind_is_found(self):
        self.assertEqual(NEW_USES.keys(), USES.keys())
        files = [f"{folder}/{label}.c" for label in USES for folder in USES[label]]
        for file in files:
            (self.tree / file).write_text(NEW_USES[Path(file).stem] + "\n")
        self.assertCountEqual([line.partition(":")[0] for line in self.check()], files)

    def test_a_renamed_function_cannot_be_accepted(self):
        self.edit("arch/x86/mm/tlb.c", r"\bflush_tlb_func\b", "do_flush")
        for options in ([], ["--accept"]):
            self.assertRegex(self.check(*options)[0], "tlb.c: flush_tlb_func is gone")
