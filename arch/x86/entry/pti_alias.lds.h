/* SPDX-License-Identifier: GPL-2.0 */
/* Each template must fit its place in the alias area. vmlinux.lds.S includes this file. */
#include <asm/pti_hidden.h>
#include <asm/pti_trampoline.h>

. = ASSERT(pti_syscall_stub_template_size <= PTI_CELL_SIZE, "pti_syscall_stub is too big");
. = ASSERT(pti_vector_stub_template_size <= PTI_CELL_SIZE, "pti_vector_stub is too big");
. = ASSERT(pti_error_code_stub_template_size <= PTI_CELL_SIZE, "pti_error_code_stub is too big");
. = ASSERT(pti_sysenter_stub_template_size <= PTI_CELL_SIZE, "pti_sysenter_stub is too big");
. = ASSERT(pti_compat_syscall_stub_template_size <= PTI_CELL_SIZE,
	   "pti_compat_syscall_stub is too big");
. = ASSERT(pti_ist_stub_template_size <= PTI_CELL_SIZE, "pti_ist_stub is too big");
. = ASSERT(pti_tails_template_size <= PTI_TAILS_END - PTI_TAILS, "pti_tails is too big");
