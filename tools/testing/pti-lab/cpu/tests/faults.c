// SPDX-License-Identifier: GPL-2.0
/* The #GP and #UD cases of MOV to CR0, CR3 and CR4, and of INVPCID, and what INT3 saves. */
#include "metal.h"

#define EFLAGS_RF	BIT(16)

static void cr0_xor(uint64_t bits) { write_cr(0, read_cr(0) ^ bits); }
static void cr3_or(uint64_t bits) { write_cr(3, read_cr(3) | bits); }
static void cr4_xor(uint64_t bits) { write_cr(4, read_cr(4) ^ bits); }
static void paging_off(uint64_t unused) { toggle_paging(); }
static void invpcid_type(uint64_t type) { invpcid(type, 0, 0); }
static void invpcid_pcid_1(uint64_t type) { invpcid(type, 1, 0); }
static void invpcid_pcid_4096(uint64_t type) { invpcid(type, 4096, 0); }
static void invpcid_noncanonical(uint64_t type) { invpcid(type, 0, BIT(60)); }
static void invpcid_bit_50(uint64_t type) { invpcid(type, 0, BIT(50)); }

static void invpcid_at(uint64_t descriptor)
{
	asm volatile("invpcid (%0), %1" : : "r" (descriptor), "r" (2UL));
}

static void invpcid_register(uint64_t unused)
{
	asm volatile(".byte 0x66, 0x0f, 0x38, 0x82, 0xc0" : : "a" (2UL));
}

static void invpcid_locked(uint64_t unused)
{
	asm volatile(".byte 0xf0; invpcid (%%rsp), %0" : : "r" (2UL));
}

static void invpcid_without_66(uint64_t unused)
{
	asm volatile(".byte 0x0f, 0x38, 0x82, 0x04, 0x24" : : "a" (2UL));
}

/* These end in #UD if the instruction before is allowed. */
static void user_invpcid(void) { invpcid(2, 0, 0); __builtin_trap(); }
static void user_invlpg(void) { invlpg(0); __builtin_trap(); }
static void user_cr3(void) { write_cr(3, pml4); __builtin_trap(); }
static void user_nothing(void) { __builtin_trap(); }

static void expect(int vector, void (*function)(uint64_t), uint64_t argument, const char *name)
{
	check(try(function, argument) == vector, name,
	      vector == GP ? "raises #GP" : vector == UD ? "raises #UD" :
	      vector == PF ? "raises #PF" : "is allowed");
}

static void test_control_registers(void)
{
	reset_paging(false);
	expect(GP, cr3_or, CR3_NOFLUSH, "CR3 bit 63 without PCIDE");
	expect(GP, cr3_or, BIT(52), "a reserved bit in CR3");
	expect(GP, cr4_xor, BIT(15), "a reserved bit in CR4");
	expect(GP, cr4_xor, BIT(40), "a reserved bit in the top half of CR4");
	expect(GP, cr4_xor, CR4_PAE, "clearing CR4.PAE in long mode");
	expect(GP, cr4_xor, CR4_LA57, "changing CR4.LA57 in long mode");
	expect(GP, cr0_xor, BIT(31), "clearing CR0.PG in 64-bit mode");
	if (!has_pcid) {
		expect(GP, cr4_xor, CR4_PCIDE, "CR4.PCIDE without the feature");
		return;
	}

	cr3_or(8);
	expect(GP, cr4_xor, CR4_PCIDE, "setting CR4.PCIDE with CR3[11:0] set");
	reset_paging(false);
	expect(NO_EXCEPTION, cr4_xor, CR4_PCIDE, "setting CR4.PCIDE");
	expect(NO_EXCEPTION, cr3_or, CR3_NOFLUSH | 0xfff, "CR3 bit 63 with PCIDE");
	check(!(read_cr(3) & CR3_NOFLUSH) && (read_cr(3) & 0xfff) == 0xfff,
	      "CR3 reads back its PCID, and bit 63 as 0");
	expect(GP, cr3_or, CR3_NOFLUSH | BIT(62), "a reserved bit in CR3 with PCIDE");
	expect(GP, paging_off, 0, "clearing CR0.PG with PCIDE");
}

static void test_invpcid(void)
{
	reset_paging(false);
	if (!has_invpcid) {
		expect(UD, invpcid_type, 2, "INVPCID without the feature");
		return;
	}

	expect(UD, invpcid_register, 0, "INVPCID of a register");
	expect(UD, invpcid_locked, 0, "LOCK INVPCID");
	expect(UD, invpcid_without_66, 0, "INVPCID without its prefix");
	expect(GP, invpcid_type, 4, "INVPCID type 4");
	expect(GP, invpcid_type, BIT(32), "INVPCID with the top half of its type set");
	expect(GP, invpcid_pcid_4096, 2, "a reserved bit in INVPCID's descriptor");
	expect(GP, invpcid_noncanonical, 0, "INVPCID 0 of a non-canonical address");
	expect(NO_EXCEPTION, invpcid_noncanonical, 1, "INVPCID 1 of a non-canonical address");
	expect(top_level == 5 ? NO_EXCEPTION : GP, invpcid_bit_50, 0, "INVPCID 0 with bit 50 set");
	expect(PF, invpcid_at, test_area(), "an unmapped descriptor");
	expect(GP, invpcid_at, BIT(60), "a non-canonical descriptor");
	expect(GP, invpcid_pcid_1, 0, "INVPCID 0 of PCID 1 without PCIDE");
	expect(GP, invpcid_pcid_1, 1, "INVPCID 1 of PCID 1 without PCIDE");
	expect(NO_EXCEPTION, invpcid_pcid_1, 3, "INVPCID 3 of PCID 1 without PCIDE");
	expect(NO_EXCEPTION, invpcid_type, 0, "INVPCID 0 of PCID 0 without PCIDE");
}

static void test_privilege(void)
{
	identity_pd[0] |= USER;
	reset_paging(false);
	expect(UD, in_user_mode, (uint64_t)user_nothing, "UD2 at CPL 3");
	expect(GP, in_user_mode, (uint64_t)user_cr3, "MOV to CR3 at CPL 3");
	expect(GP, in_user_mode, (uint64_t)user_invlpg, "INVLPG at CPL 3");
	if (has_invpcid)
		expect(GP, in_user_mode, (uint64_t)user_invpcid, "INVPCID at CPL 3");
	identity_pd[0] &= ~USER;
}

/* Reach INT3 as a page fault's handler returns to it, with RF set, and on @stack. */
static void resume_at_int3(uint64_t stack)
{
	asm volatile("push $0; push %0; push %1; push $8; push $1f; iretq; 1: int3"
		     : : "r" (stack), "r" (EFLAGS_RF) : "memory");
}

static void test_resume_flag(void)
{
	/* The ABI aligns this to 16 bytes. Its last five words get RIP, CS, RFLAGS, RSP and SS. */
	static uint64_t frame[6];

	check(try(resume_at_int3, (uint64_t)(frame + 6)) == BP && frame[2] == 8 &&
	      !(frame[3] & EFLAGS_RF), "INT3 saves RF as clear");
}

void test_faults(void)
{
	test_control_registers();
	test_invpcid();
	test_privilege();
	test_resume_flag();
}
