// SPDX-License-Identifier: GPL-2.0
/*
 * x86/pti/audit: does user mode have in reach what it should, and nothing else?
 *
 * In reach is what the reader's user page tables map, and whatever is Global in
 * the kernel's. Walk both side by side, and hold each address to the list of
 * audit_regions.c. The report has names and sizes, and never an address.
 *
 * With a hidden entry, audit_hidden.c has further rules. x86/pti/audit_hidden
 * applies those to any entry, and so shows what the others give away.
 */
#include <linux/cleanup.h>
#include <linux/cpu.h>
#include <linux/init.h>
#include <linux/memory_hotplug.h>
#include <linux/pgtable.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <asm/pti_exempt.h>
#include <asm/pti_hidden.h>
#include <asm/pti_user_global.h>

#include "audit.h"
#include "debugfs.h"
#include "processes.h"

/* What is in no region is reported by its place in Documentation/arch/x86/x86_64/mm.rst. */
static const char * const area_names[] = {
	"low_addresses", "ldt_area", "direct_map", "vmalloc", "vmemmap", "entry_area",
	"espfix_area", "efi", "kernel_image", "modules", "fixmap", "alias_area",
};

static unsigned int area_of(unsigned long addr)
{
	const unsigned long starts[] = {
		0, LDT_BASE_ADDR, PAGE_OFFSET, VMALLOC_START, VMEMMAP_START, CPU_ENTRY_AREA_BASE,
		ESPFIX_BASE_ADDR, EFI_VA_END, __START_KERNEL_map, MODULES_VADDR, MODULES_END,
		PTI_ALIAS_HOPS,
	};
	unsigned int area = ARRAY_SIZE(starts) - 1;

	static_assert(ARRAY_SIZE(starts) == ARRAY_SIZE(area_names));
	while (addr < starts[area])
		area--;
	return area;
}

/* A line of the report: a kind of region, or else an area */
struct row {
	unsigned long	bytes;
	/* Whether any of its pages is so */
	bool		writable, executable, user, global, local;
	/* The first one found */
	const char	*problem;
};

#define NR_ROWS		(PTI_NR_REGION_KINDS + ARRAY_SIZE(area_names))

static const char *check_process_page(const struct pti_translations *t)
{
	u64 difference = t->kernel.rights ^ t->user.rights;

	if (!(t->user.rights & _PAGE_USER))
		return "not a user page";
	if (t->user.global && !t->may_be_global)
		return "Global in a process that is not flushed for it";
	if (difference & ~(t->user.global ? 0 : _PAGE_NX))
		return "the kernel's page tables give it other rights";
	if ((~t->kernel.rights & __supported_pte_mask & _PAGE_NX) &&
	    !(pti_user_global() && (cr4_read_shadow() & X86_CR4_SMEP)))
		return "the kernel can execute it";
	return NULL;
}

static const char *check_kernel_page(const struct pti_region *region, unsigned long addr,
				     const struct pti_translations *t)
{
	const struct pti_region_rules *rules = &pti_region_rules[region->kind];
	u64 rights = rules->rights & __supported_pte_mask;
	phys_addr_t frame = pti_region_frame(region, addr);

	if (!frame)
		return "unexpected";
	if (t->user.phys != frame)
		return "wrong frame";
	if (t->user.rights & ~rights & _PAGE_RW)
		return "writable";
	if (t->user.rights != rights)
		return "wrong rights";
	if (t->user.global && !pti_global_covers(rules->global))
		return "Global beyond pti_global=";
	if (t->user.global && t->kernel.rights != rights)
		return "the kernel's page tables give it other rights";
	return NULL;
}

static bool is_required(const struct pti_region *region, unsigned long addr,
			const struct pti_translations *t)
{
	if (pti_region_rules[region->kind].optional)
		return t->kernel.present;
	return pti_region_frame(region, addr);
}

/* What is wrong at @addr, or NULL. @region is NULL if it is in none. */
static const char *check(const struct pti_region *region, unsigned long addr,
			 const struct pti_translations *t)
{
	if (!t->user.present && region && is_required(region, addr, t))
		return "missing";
	if (t->kernel.global && !t->user.global)
		return "Global only in the kernel's page tables";
	if (!t->user.present)
		return NULL;
	if (!region)
		return "unexpected";
	if (t->user.global && !t->kernel.global)
		return "Global only in the user page tables";
	if (region->kind == PTI_REGION_IST_LANDINGS) {
		if (t->kernel.phys == t->user.phys)
			return "the kernel runs on it";
	} else if (!t->kernel.present || t->kernel.phys != t->user.phys) {
		return "the kernel's page tables have another frame";
	}

	if (region->kind == PTI_REGION_PROCESS)
		return check_process_page(t);
	return check_kernel_page(region, addr, t);
}

static void count(struct row *row, const struct pti_translations *both, unsigned long size)
{
	const struct pti_translation *t = both->user.present ? &both->user : &both->kernel;

	if (!both->user.present && !both->kernel.global)
		return;

	row->bytes += size;
	row->writable |= !!(t->rights & _PAGE_RW);
	row->executable |= !(t->rights & _PAGE_NX);
	row->user |= !!(t->rights & _PAGE_USER);
	row->global |= t->global;
	row->local |= !t->global;
}

/* Audit the @length bytes at @start: all of @region, or if that is NULL a gap between two. */
static void audit_span(struct row *rows, const struct pti_region *region, unsigned long start,
		       unsigned long length)
{
	bool espfix = region && region->kind == PTI_REGION_ESPFIX;
	struct pti_translations here, before = { };
	unsigned long done, size, addr;
	const char *problem;
	struct row *row;

	for (done = 0; done < length && !fatal_signal_pending(current); done += size) {
		addr = start + done;
		scoped_guard(irq) {
			pti_translate(current->mm, addr, &here);
			problem = check(region, addr, &here);
		}
		cond_resched();

		/* Where the rules repeat too, the same tables get the same verdict. */
		size = !region || espfix ? pti_repeated_size(addr, &here, &before) : 0;
		before = here;
		if (size && size <= done && size <= length - done)
			continue;

		size = espfix ? PAGE_SIZE : min3(here.kernel.size, here.user.size, length - done);
		row = &rows[region ? region->kind : PTI_NR_REGION_KINDS + area_of(addr)];
		row->problem = row->problem ?: problem;
		if (!espfix || !(addr & PTI_ESPFIX_ALIAS_BITS))
			count(row, &here, size);
	}
}

static int audit_mm(struct row *rows, bool hidden)
{
	unsigned long kernel_half = -BIT(__VIRTUAL_MASK_SHIFT), addr;
	unsigned int nr, i;

	struct pti_region *regions __free(kvfree) = pti_list_regions(current->mm, &nr);
	if (!regions)
		return -ENOMEM;

	/* The first region is the process. The hole after it has no page tables. */
	audit_span(rows, regions, regions->start, regions->end - regions->start);
	audit_span(rows, NULL, regions->end, -kernel_half - regions->end);

	for (addr = kernel_half, i = 1; i < nr; addr = regions[i++].end) {
		if (regions[i].start < addr)
			continue;
		audit_span(rows, NULL, addr, regions[i].start - addr);
		audit_span(rows, &regions[i], regions[i].start, regions[i].end - regions[i].start);
	}
	audit_span(rows, NULL, addr, -addr);

	if (fatal_signal_pending(current))
		return -EINTR;

	for (i = 1; hidden && i < nr; i++) {
		if (!rows[regions[i].kind].problem)
			rows[regions[i].kind].problem = pti_check_hidden(&regions[i]);
	}
	return 0;
}

static int audit(struct row *rows, bool hidden)
{
	int err;

#ifdef CONFIG_MODIFY_LDT_SYSCALL
	guard(rwsem_read)(&current->mm->context.ldt_usr_sem);
#endif
	guard(cpus_read_lock)();

	/* Taking memory away frees page tables without waiting for an IPI. */
	get_online_mems();
	err = audit_mm(rows, hidden);
	put_online_mems();
	return err;
}

/* Each process has its own LDT. The other entries do not change after boot. */
static bool has_other_kernel_half(const struct mm_struct *mm)
{
	pgd_t *ours = kernel_to_user_pgdp(current->mm->pgd), *theirs = kernel_to_user_pgdp(mm->pgd);
	unsigned int i;

	for (i = KERNEL_PGD_BOUNDARY; i < PTRS_PER_PGD; i++) {
		if (i != pgd_index(LDT_BASE_ADDR) && !pgd_same(ours[i], theirs[i]))
			return true;
	}
	return false;
}

static void show_row(struct seq_file *m, const char *name, const struct row *row)
{
	seq_printf(m, "%-14s %10lu KiB %c%c%c%c %-6s ", name, row->bytes / SZ_1K,
		   row->bytes ? 'r' : '-', row->writable ? 'w' : '-',
		   row->executable ? 'x' : '-', row->user ? 'u' : '-',
		   !row->global ? "local" : row->local ? "mixed" : "global");
	if (row->problem)
		seq_printf(m, "FAIL: %s\n", row->problem);
	else
		seq_puts(m, "ok\n");
}

/* This leaves the last line open. */
static void show_report(struct seq_file *m, const struct row *rows, bool processes_differ)
{
	unsigned long kernel_bytes = 0;
	unsigned int i, failed = 0;

	for (i = 0; i < NR_ROWS; i++) {
		if (!rows[i].bytes && !rows[i].problem)
			continue;
		show_row(m, i < PTI_NR_REGION_KINDS ? pti_region_rules[i].name :
			 area_names[i - PTI_NR_REGION_KINDS], &rows[i]);
		failed += !!rows[i].problem;
		if (i != PTI_REGION_PROCESS)
			kernel_bytes += rows[i].bytes;
	}

	if (processes_differ)
		seq_puts(m, "FAIL: not every process has the same part of the kernel mapped");
	else if (failed)
		seq_printf(m, "FAIL: %u of the regions above", failed);
	else
		seq_printf(m, "ok: user mode has %lu KiB of the kernel mapped",
			   kernel_bytes / SZ_1K);
}

static void show_exempt_processes(struct seq_file *m)
{
	unsigned int nr = pti_count_exempt_processes();

	seq_printf(m, "; %u exempt %s all of the kernel", nr,
		   nr == 1 ? "process has" : "processes have");
}

static const char *verdict_without_pti(bool hidden)
{
	if (boot_cpu_has_bug(X86_BUG_CPU_MELTDOWN) && cpu_feature_enabled(X86_FEATURE_XENPV))
		return "FAIL: this CPU has Meltdown, and only Xen can isolate a PV guest";
	if (boot_cpu_has_bug(X86_BUG_CPU_MELTDOWN))
		return "FAIL: PTI is off and this CPU has Meltdown, so the kernel can be read";
	if (hidden)
		return "FAIL: PTI is off, so user mode has all of the kernel mapped";
	return "ok: PTI is off, and this CPU does not have Meltdown";
}

static int show(struct seq_file *m, bool hidden)
{
	struct row rows[NR_ROWS] = { };
	int err;

	if (!boot_cpu_has(X86_FEATURE_PTI)) {
		seq_printf(m, "%s\n", verdict_without_pti(hidden));
		return 0;
	}

	/* The text and the rodata get their rights only at the end of boot. */
	if (system_state < SYSTEM_RUNNING || !current->mm)
		return -EAGAIN;

	if (pti_paused()) {
		seq_puts(m, "FAIL: PTI is paused, so every process has all of the kernel mapped\n");
		return 0;
	}

	if (pti_exempt_mm(current->mm)) {
		seq_puts(m, "FAIL: this process is exempt, so it has all of the kernel mapped");
	} else {
		err = audit(rows, hidden);
		if (err)
			return err;
		show_report(m, rows, pti_count_processes(has_other_kernel_half));
	}

	if (pti_exempt_enabled())
		show_exempt_processes(m);
	seq_putc(m, '\n');
	return 0;
}

static int audit_show(struct seq_file *m, void *unused)
{
	return show(m, pti_hidden());
}
DEFINE_SHOW_ATTRIBUTE(audit);

static int audit_hidden_show(struct seq_file *m, void *unused)
{
	return show(m, true);
}
DEFINE_SHOW_ATTRIBUTE(audit_hidden);

static int __init pti_audit_debugfs_init(void)
{
	debugfs_create_file("audit", 0400, pti_debugfs_dir, NULL, &audit_fops);
	debugfs_create_file("audit_hidden", 0400, pti_debugfs_dir, NULL, &audit_hidden_fops);
	return 0;
}
late_initcall(pti_audit_debugfs_init);
