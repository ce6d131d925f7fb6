// SPDX-License-Identifier: GPL-2.0
/* Put the hidden entry in place. arch/x86/entry/pti_hidden.S has the code and the design. */
#include <linux/init.h>
#include <linux/set_memory.h>
#include <linux/unaligned.h>

#include <asm/desc.h>
#include <asm/proto.h>
#include <asm/pti_audit.h>
#include <asm/pti_hidden.h>
#include <asm/text-patching.h>
#include <asm/trapnr.h>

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

/* The IDT has been final since init_IRQ(). */
void __init pti_hidden_fill(void)
{
	unsigned int vector;

	for (vector = 0; vector < NR_VECTORS; vector++)
		pti_alias_stub(stub_of(vector), template_of(vector),
			       (void *)gate_offset(&idt_table[vector]));

	if (IS_ENABLED(CONFIG_IA32_EMULATION)) {
		pti_alias_stub(PTI_SYSENTER_STUB, &pti_sysenter_stub_template,
			       entry_SYSENTER_compat);
		pti_alias_stub(PTI_COMPAT_SYSCALL_STUB, &pti_compat_syscall_stub_template,
			       entry_SYSCALL_compat);
	}
	pti_alias_stub(PTI_REPEAT_NMI_STUB, &pti_repeat_nmi_stub_template, pti_repeat_nmi);
	pti_alias_copy(PTI_TAILS, &pti_tails_template);
}

static void __init redirect_exits(void)
{
	long to_copy = PTI_TAILS - (unsigned long)pti_tails_template.code;
	u8 * const *jump;
	u8 *tail;

	for (jump = pti_tail_jumps; *jump; jump++) {
		tail = *jump + JMP32_INSN_SIZE + get_unaligned((s32 *)(*jump + 1));
		text_poke_early(*jump, text_gen_insn(JMP32_INSN_OPCODE, *jump, tail + to_copy),
				JMP32_INSN_SIZE);
	}
}

/*
 * The old and the new address differ only in the gate's first eight bytes. Those
 * change at once, so that an interrupt finds one or the other.
 */
static void __init redirect_gates(void)
{
	unsigned int vector;
	gate_desc gate;

	set_memory_rw((unsigned long)idt_table, 1);
	for (vector = 0; vector < NR_VECTORS; vector++) {
		gate = idt_table[vector];
		gate.offset_low = stub_of(vector);
		gate.offset_middle = stub_of(vector) >> 16;
		WRITE_ONCE(*(u64 *)&idt_table[vector], get_unaligned((u64 *)&gate));
	}
	set_memory_ro((unsigned long)idt_table, 1);
}

void __init pti_hidden_redirect(void)
{
	redirect_exits();
	redirect_gates();
}
