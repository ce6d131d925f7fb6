/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a multiboot loader to main() in long mode, with five levels if the CPU
 * has them and the first 32 MiB identity-mapped. Also what needs a mode change.
 */
#define CS64		0x08
#define DS		0x10
#define CS32		0x18
#define USER_CS		0x23
#define USER_DS		0x2b
#define TSS		0x30
#define TABLE		7

	.section .multiboot, "a"
	.long	0x1badb002, 0, -0x1badb002

	.text
	.code32
	.globl	_start
_start:
	mov	$stack_top, %esp
	mov	%ebx, %esi
	lgdt	gdt_descriptor

	mov	$7, %eax
	xor	%ecx, %ecx
	cpuid
	mov	$pml4, %ebx
	/* PAE and PGE, and LA57 */
	mov	$0xa0, %eax
	bt	$16, %ecx
	jnc	1f
	mov	$pml5, %ebx
	or	$0x1000, %eax
1:	mov	%eax, %cr4
	mov	%ebx, %cr3
	/* EFER.LME and NXE */
	mov	$0xc0000080, %ecx
	rdmsr
	or	$0x900, %eax
	wrmsr
	/* PG, WP and PE */
	mov	$0x80010011, %eax
	mov	%eax, %cr0
	ljmp	$CS64, $long_mode

	.code64
long_mode:
	mov	$DS, %eax
	mov	%eax, %ds
	mov	%eax, %es
	mov	%eax, %ss
	mov	$tss, %eax
	mov	%ax, gdt + TSS + 2
	shr	$16, %eax
	mov	%al, gdt + TSS + 4
	mov	$TSS, %eax
	ltr	%ax
	mov	%esi, %edi
	call	main
	/* Triple fault, which ends QEMU. */
	lidt	no_idt
	int3

/* int try(function, argument): the vector of the exception that it raises, or -1. */
	.globl	try
try:
	.irp	reg, rbx, rbp, r12, r13, r14, r15
	push	%\reg
	.endr
	mov	%rsp, try_sp
	xchg	%rdi, %rsi
	sub	$8, %rsp
	call	*%rsi
	mov	$-1, %eax
caught:
	mov	try_sp, %rsp
	movq	$0, try_sp
	.irp	reg, r15, r14, r13, r12, rbp, rbx
	pop	%\reg
	.endr
	ret

/* 16 bytes for each vector. Outside try(), an exception ends in a triple fault. */
	.globl	exception_stubs
	.balign	16
exception_stubs:
	.set	vector, 0
	.rept	32
	mov	$vector, %eax
	jmp	exception
	.balign	16
	.set	vector, vector + 1
	.endr

exception:
	popq	error_code
	jmp	caught

/* in_user_mode(function): run it at CPL 3. It must fault, if only by returning. */
	.globl	in_user_mode
in_user_mode:
	push	$USER_DS
	push	$user_stack_top
	pushf
	push	$USER_CS
	push	%rdi
	iretq

/* toggle_paging(): clear and set CR0.PG, which takes compatibility mode. */
	.globl	toggle_paging
toggle_paging:
	push	$CS32
	push	$1f
	lretq
	.code32
1:	mov	%cr0, %eax
	btr	$31, %eax
	mov	%eax, %cr0
	bts	$31, %eax
	mov	%eax, %cr0
	ljmp	$CS64, $2f
	.code64
2:	ret

	.data
	.balign	4096
	.globl	pml5, pml4
pml5:	.quad	pml4 + TABLE
	.fill	511, 8, 0
pml4:	.quad	pdpt + TABLE
	.fill	511, 8, 0
pdpt:	.quad	pd + TABLE
	.fill	511, 8, 0
	.globl	identity_pd
identity_pd:
pd:
	.set	frame, 0
	.rept	16
	/* 2 MiB, writable, supervisor */
	.quad	frame + 0x83
	.set	frame, frame + 0x200000
	.endr
	.fill	496, 8, 0

gdt:	.quad	0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00cf9b000000ffff
	.quad	0x00affb000000ffff, 0x00cff3000000ffff, 0x0000890000000067, 0
gdt_descriptor:
	.word	. - gdt - 1
	.quad	gdt
no_idt:	.fill	10, 1, 0
tss:	.long	0
	.quad	exception_stack_top
	.fill	92, 1, 0
try_sp:	.quad	0
	.globl	error_code
error_code:
	.quad	0

	.balign	16
	.fill	4096, 1, 0
user_stack_top:
	.fill	4096, 1, 0
exception_stack_top:
	.fill	16384, 1, 0
stack_top:

	.section .note.GNU-stack, "", @progbits
