/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PTI_CR3_H
#define _ASM_X86_PTI_CR3_H

#include <linux/const.h>

#include <asm/page_types.h>
#include <asm/processor-flags.h>

/* How a user CR3 value differs from the kernel's: the PGD half and the uPCID. */
#define PTI_CR3_USER_PGD_BIT	PAGE_SHIFT
#define PTI_CR3_USER_PGD	_BITUL(PTI_CR3_USER_PGD_BIT)
#define PTI_CR3_USER_PCID	_BITUL(X86_CR3_PTI_PCID_USER_BIT)
#define PTI_CR3_USER_BITS	(PTI_CR3_USER_PGD | PTI_CR3_USER_PCID)

/* In the value of an exempt mm whose exits skip VERW. The CPU would refuse this bit. */
#define PTI_CR3_NO_VERW_BIT	60

/* The rest is not for modules, from which cpu_tlbstate is hidden. */
#if defined(CONFIG_LEAN_PTI) && !defined(__ASSEMBLER__)

#include <linux/bits.h>
#include <linux/cpufeature.h>
#include <linux/percpu.h>

#include <asm/special_insns.h>
#include <asm/tlbflush.h>

/* Which of an ASID's two PCIDs must be flushed when the ASID is next loaded */
#define PTI_STALE_UPCID		BIT(0)
#define PTI_STALE_KPCID		BIT(1)

static __always_inline bool pti_has_user_pcid(void)
{
	return cpu_feature_enabled(X86_FEATURE_PTI) && cpu_feature_enabled(X86_FEATURE_PCID);
}

/* The kPCID of the ASID in @cr3. The user's value differs only above the low byte. */
static __always_inline u8 pti_kpcid(unsigned long cr3)
{
	return cr3;
}

/*
 * Have the loaded ASID's uPCID flushed before it is next used. This is one
 * instruction, as interrupts may be on and an interrupt can switch the mm.
 */
static inline void pti_defer_user_flush(void)
{
	this_cpu_and(cpu_tlbstate.pti.user_cr3, ~CR3_NOFLUSH);
}

static inline bool pti_user_flush_pending(void)
{
	return !(raw_cpu_read(cpu_tlbstate.pti.user_cr3) & CR3_NOFLUSH);
}

/*
 * Flush the loaded kPCID, but neither its uPCID nor Global entries. CR3 reads
 * with CR3_NOFLUSH clear. Interrupts are off, so the value is still the one in force.
 */
static inline void pti_flush_kpcid(void)
{
	native_write_cr3(__native_read_cr3());
}

#endif /* CONFIG_LEAN_PTI && !__ASSEMBLER__ */
#endif /* _ASM_X86_PTI_CR3_H */
