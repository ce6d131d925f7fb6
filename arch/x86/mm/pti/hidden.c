// SPDX-License-Identifier: GPL-2.0
/* Put the hidden entry in place. arch/x86/entry/pti_hidden.S has the code and the design. */
#include <linux/gfp.h>
#include <linux/init.h>
#include <linux/set_memory.h>
#include <linux/unaligned.h>

#include <asm/desc.h>
#include <asm/proto.h>
#include <asm/pti_audit.h>
#include <asm/pti_hidden.h>
#include <asm/text-patching.h>
#include <asm/trapnr.h>

/* idt_table stays as it is, for the tools that read it in a crash dump. */
struct gate_struct *pti_hidden_idt __ro_after_init;

static unsigned long __init stub_of(unsigned int vector)
{
	return PTI_VECTOR_STUBS + vector * PTI_CELL_SIZE;
}

/* The two differ only in where the unwinder finds the frame. */
static const struct pti_template * __init template_of(unsigned int vector)
{
	/* The mask is for early boot, which has no #CP. */
	unsigned long with_error_code = EXCEPTION_ERRCODE_MASK | BIT(X86_TRAP_CP);

	if (vector < NUM_EXCEPTION_VECTORS && (with_error_code & BIT(vector)))
		return &pti_error_code_stub_template;
	return &pti_vector_stub_template;
}

/* #VC has an IST stack too, but never comes with a hidden entry. */
static void __init add_vector(unsigned int vector)
{
	gate_desc *gate = &pti_hidden_idt[vector];
	unsigned int ist = gate->bits.ist - 1;

	if (ist < ARRAY_SIZE(pti_ist_entries))
		pti_alias_stub(stub_of(vector), &pti_ist_stub_template, pti_ist_entries[ist]);
	else
		pti_alias_stub(stub_of(vector), template_of(vector), (void *)gate_offset(gate));

	/* The two addresses have the same upper half. */
	gate->offset_low = stub_of(vector);
	gate->offset_middle = stub_of(vector) >> 16;
}

/* The IDT has been final since init_IRQ(). */
void __init pti_hidden_fill(void)
{
	unsigned int vector;

	pti_hidden_idt = pti_must_have((void *)__get_free_page(GFP_KERNEL));
	copy_page(pti_hidden_idt, idt_table);
	for (vector = 0; vector < NR_VECTORS; vector++)
		add_vector(vector);
	WARN_ON(set_memory_ro((unsigned long)pti_hidden_idt, 1));

	if (IS_ENABLED(CONFIG_IA32_EMULATION)) {
		pti_alias_stub(PTI_SYSENTER_STUB, &pti_sysenter_stub_template,
			       entry_SYSENTER_compat);
		pti_alias_stub(PTI_COMPAT_SYSCALL_STUB, &pti_compat_syscall_stub_template,
			       entry_SYSCALL_compat);
	}
	pti_alias_copy(PTI_TAILS, &pti_tails_template);
}

/* Each is a JMP or a JE with 32 bits, unless an alternative has taken its place. */
static void __init redirect_exit(u8 *jump)
{
	u8 *field = jump + (*jump == JMP32_INSN_OPCODE ? 1 : 2);
	s32 distance;

	if (*jump != JMP32_INSN_OPCODE && *jump != 0x0f)
		return;

	distance = get_unaligned((s32 *)field) + PTI_TAILS - (long)pti_tails_template.code;
	text_poke_early(field, &distance, sizeof(distance));
}

void __init pti_hidden_redirect(void)
{
	u8 * const *jump;

	for (jump = pti_tail_jumps; *jump; jump++)
		redirect_exit(*jump);
	pti_hidden_map_entry_area();
}
