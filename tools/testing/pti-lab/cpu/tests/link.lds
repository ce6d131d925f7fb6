/* SPDX-License-Identifier: GPL-2.0 */
ENTRY(_start)
SECTIONS {
	. = 0x100000;
	.all : { *(.multiboot) *(.text*) *(.rodata*) *(.data*) *(.bss*) }
	/DISCARD/ : { *(*) }
}
