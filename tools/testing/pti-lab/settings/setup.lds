/* SPDX-License-Identifier: GPL-2.0 */
/* The table of boot parameters, as the kernel's own script gathers it */
SECTIONS {
	.init.setup : { __setup_start = .; *(.init.setup) __setup_end = .; }
	/DISCARD/ : { *(.discard.*) *(.orc_*) *(.export_symbol) }
} INSERT AFTER .data;
