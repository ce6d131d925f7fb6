/* SPDX-License-Identifier: GPL-2.0 */
/*
 * cross_asm(code) loads every register from cross_in, runs one of the pieces
 * below, and stores every register in cross_out. See struct regs in cross.c.
 */
#ifdef __x86_64__
#define WORD	8
#define R(name)	%r##name
#define GPRS	rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
#define FLAGS	(15 * WORD)
#else
#define WORD	4
#define R(name)	%e##name
#define GPRS	eax, ebx, ecx, edx, esi, edi, ebp
#define FLAGS	(7 * WORD)
#endif
#define SP	(FLAGS + WORD)

.macro STORE_GPRS to
	.set	offset, 0
	.irp	reg, GPRS
	mov	%\reg, \to + offset
	.set	offset, offset + WORD
	.endr
.endm

.macro LOAD_GPRS from
	.set	offset, 0
	.irp	reg, GPRS
	mov	\from + offset, %\reg
	.set	offset, offset + WORD
	.endr
.endm

	.lcomm	caller_regs, FLAGS
	.lcomm	caller_ss, 2
	.lcomm	code, WORD

	.text
	.globl	cross_asm
cross_asm:
#ifndef __x86_64__
	mov	4(%esp), %eax
	mov	%eax, code
#else
	mov	%rdi, code
#endif
	STORE_GPRS caller_regs
	mov	%ss, caller_ss
	mov	R(sp), cross_in + SP
	LOAD_GPRS cross_in
	pushf
	push	cross_in + FLAGS
	popf
	mov	cross_ss, %ss
	movl	$1, crossing
	jmp	*code

.Ldone:
	movl	$0, crossing
	mov	R(sp), cross_out + SP
	mov	caller_ss, %ss
	mov	cross_in + SP, R(sp)
	lea	-WORD(R(sp)), R(sp)
	pushf
	pop	cross_out + FLAGS
	popf
	STORE_GPRS cross_out
	LOAD_GPRS caller_regs
	ret

.macro WAY name, insn:vararg
	.globl	code_\name, next_\name
code_\name:
	\insn
next_\name:
	jmp	.Ldone
.endm

	WAY	int80,			int $0x80
	WAY	page_fault,		mov R(ax), cross_page
	WAY	invalid_opcode,		ud2
	WAY	protection_fault,	hlt
	WAY	breakpoint,		int3
	/* ICEBP */
	WAY	debug,			.byte 0xf1
	WAY	interrupt,		jmp *cross_target
#ifdef __x86_64__
	WAY	syscall,		syscall
	WAY	vsyscall,		call *cross_target
#else
	WAY	vdso,			call *cross_target
#endif

	.section .note.GNU-stack, "", @progbits
