// SPDX-License-Identifier: GPL-2.0
/*
 * pti_exempt=on lets an mm be exempt: its user code runs on the kernel's page
 * tables and in its kPCID, with no CR3 write on the way in or out.
 *
 * Invariant: an mm is exempt, or is not, from before it is first loaded. So no CPU
 * has to be told of a change. dup_mm() copies the mark before any page table.
 *
 * Invariant: an exempt mm leaves no kernel entry where an isolated process can use
 * it. No more is Global than before, and a kPCID is never a uPCID. Without PCID,
 * the next CR3 write flushes them.
 *
 * Only the mm switch calls pti_exempt_load(). The mm's user page tables are kept up
 * too, so after any other reload of CR3 it is merely isolated until the next switch.
 */
#include <linux/cc_platform.h>
#include <linux/init.h>
#include <linux/mm.h>
#include <linux/sched/task.h>
#include <linux/string_choices.h>

#include <asm/pti_exempt_mm.h>
#include <asm/pti_hidden.h>

#include "debugfs.h"
#include "param.h"

static const char * const words[] = { [false] = "off", [true] = "on" };
static struct pti_param param __initdata = PTI_PARAM("pti_exempt", words, ARRAY_SIZE(words));

/* @pgdp is to get an entry with _PAGE_USER, which only a PGD from pgd_alloc() has. */
bool pti_exempt_pgd(pgd_t *pgdp)
{
	return pti_exempt_mm(pgd_page_get_mm(virt_to_page(pgdp)));
}

/*
 * The arguments of the exec are in @mm already, behind PGD entries with PTI's NX bit.
 * No CPU has loaded it yet, so there is nothing to flush.
 */
void pti_make_exempt(struct mm_struct *mm)
{
	pgd_t *pgdp;

	mm->context.pti_exempt = true;
	for (pgdp = mm->pgd; pgdp < mm->pgd + KERNEL_PGD_BOUNDARY; pgdp++)
		WRITE_ONCE(pgdp->pgd, pgdp->pgd & ~_PAGE_NX);
}

bool __pti_exempt_task(struct task_struct *task)
{
	bool exempt;

	task_lock(task);
	exempt = pti_exempt_mm(task->mm);
	task_unlock(task);
	return exempt;
}

static int __init pti_exempt_parse_cmdline(char *arg)
{
	pti_param_record(&param, arg);
	return 0;
}
early_param("pti_exempt", pti_exempt_parse_cmdline);

static const char * __init why_unavailable(void)
{
	if (!boot_cpu_has(X86_FEATURE_PTI))
		return "PTI is off";
	/* Its tails always write CR3. */
	if (pti_hidden())
		return "pti_entry=hidden wins";
	/* The checks are outside what ip_within_syscall_gap() knows. */
	if (cc_platform_has(CC_ATTR_GUEST_STATE_ENCRYPT))
		return "SEV-ES's #VC handler needs the usual entry";
	return NULL;
}

/* Call after pti_entry_init(), and before alternatives are applied. */
void __init pti_exempt_init(void)
{
	if (param.requested <= 0)
		return;

	if (why_unavailable())
		pti_param_ignore(&param, why_unavailable());
	else
		setup_force_cpu_cap(X86_FEATURE_PTI_EXEMPT);
}

static int __init pti_exempt_debugfs_init(void)
{
	pti_show_setting("exempt", str_on_off(pti_exempt_enabled()));
	return 0;
}
late_initcall(pti_exempt_debugfs_init);
