// SPDX-License-Identifier: GPL-2.0
/*
 * The test CPU never runs stale code. So ask it instead whether membarrier's
 * SYNC_CORE passes the IRET that serializes.
 */
#include <linux/membarrier.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "entry-code.h"

int main(void)
{
	uint64_t handler = address_of("ipi_sync_core");
	char code[96], *iret = NULL;

	if (kernel_read(handler, code, sizeof(code)))
		iret = memmem(code, sizeof(code), "\x48\xcf", 2);
	if (!iret)
		errx(1, "ipi_sync_core has no IRET");

	pin_to_cpu(0);
	watch_code(handler, sizeof(code));
	lab_command(LAB_RESET, 0, 0);
	lab_command(LAB_ADD_STEP, handler + (iret - code), LAB_PASS);
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) ||
	    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0))
		err(1, "membarrier");
	puts(lab_command(LAB_STEPS_TAKEN, 0, 0) ? "SYNC_CORE serializes" :
						  "SYNC_CORE leaves it to the exit");
	return 0;
}
