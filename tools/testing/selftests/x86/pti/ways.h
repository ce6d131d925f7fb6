/* SPDX-License-Identifier: GPL-2.0 */
/* A fixture with one variant for each way into the kernel from this program's mode. */
#ifndef PTI_WAYS_H
#define PTI_WAYS_H

#include "../../kselftest_harness.h"
#include "lib/cross.h"
#include "lib/system.h"

FIXTURE(way) {};

FIXTURE_VARIANT(way) {
	const struct way *way;
};

#ifdef __x86_64__
FIXTURE_VARIANT_ADD(way, syscall)		{ &way_syscall };
FIXTURE_VARIANT_ADD(way, vsyscall)		{ &way_vsyscall };
#else
FIXTURE_VARIANT_ADD(way, vdso)			{ &way_vdso };
#endif
FIXTURE_VARIANT_ADD(way, int80)			{ &way_int80 };
FIXTURE_VARIANT_ADD(way, page_fault)		{ &way_page_fault };
FIXTURE_VARIANT_ADD(way, invalid_opcode)	{ &way_invalid_opcode };
FIXTURE_VARIANT_ADD(way, protection_fault)	{ &way_protection_fault };
FIXTURE_VARIANT_ADD(way, breakpoint)		{ &way_breakpoint };
FIXTURE_VARIANT_ADD(way, debug)			{ &way_debug };
FIXTURE_VARIANT_ADD(way, interrupt)		{ &way_interrupt };

FIXTURE_SETUP(way)
{
	SKIP_IF(return, cross_init(variant->way));
}

FIXTURE_TEARDOWN(way)
{
}

#endif /* PTI_WAYS_H */
