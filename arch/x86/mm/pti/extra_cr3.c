// SPDX-License-Identifier: GPL-2.0
/*
 * pti_extra_cr3=N repeats the CR3 write of each 64-bit system call entry N
 * more times, to measure what one write costs.
 */
#define pr_fmt(fmt) "x86/pti: " fmt

#include <linux/init.h>
#include <linux/kstrtox.h>
#include <linux/printk.h>

#include <asm/pti_exempt.h>
#include <asm/pti_extra_cr3.h>
#include <asm/syscall.h>

#define MAX_EXTRA_CR3	8

unsigned int pti_extra_cr3 __ro_after_init;

static bool requested __initdata;

/*
 * Invariant: each write is the one that the entry has just made, so it changes
 * nothing. The value comes from pti_user_cr3 to keep a CR3 read out of the cost.
 * With PCID, the last exit has left CR3_NOFLUSH set there. An exempt process
 * has made no write to repeat.
 */
__visible noinstr bool do_syscall_64_extra_cr3(struct pt_regs *regs, int nr)
{
	unsigned long cr3 = raw_cpu_read(pti_user_cr3) & ~PTI_CR3_USER_BITS;
	unsigned int i, n = pti_exempt_loaded() ? 0 : pti_extra_cr3;

	/* Not native_write_cr3(), which the compiler may instrument. */
	for (i = 0; i < n; i++)
		asm volatile("mov %0, %%cr3" : : "r" (cr3) : "memory");

	return do_syscall_64(regs, nr);
}

static int __init pti_extra_cr3_parse_cmdline(char *arg)
{
	unsigned int n;

	if (!arg || kstrtouint(arg, 10, &n) || n > MAX_EXTRA_CR3) {
		pr_err("pti_extra_cr3=%s ignored: not 0 to %d\n", arg ?: "", MAX_EXTRA_CR3);
		return 0;
	}

	if (requested && pti_extra_cr3 != n)
		pr_warn("pti_extra_cr3=%u ignored: a later pti_extra_cr3=%u wins\n",
			pti_extra_cr3, n);
	requested = true;
	pti_extra_cr3 = n;
	return 0;
}
early_param("pti_extra_cr3", pti_extra_cr3_parse_cmdline);

/* Call before alternatives are applied. */
void __init pti_extra_cr3_init(void)
{
	if (!pti_extra_cr3)
		return;

	if (boot_cpu_has(X86_FEATURE_PTI)) {
		setup_force_cpu_cap(X86_FEATURE_PTI_EXTRA_CR3);
	} else {
		pr_warn("pti_extra_cr3=%u ignored: PTI is off\n", pti_extra_cr3);
		pti_extra_cr3 = 0;
	}
}
