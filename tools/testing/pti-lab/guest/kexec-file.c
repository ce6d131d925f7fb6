// SPDX-License-Identifier: GPL-2.0
/* kexec-file KERNEL INITRAMFS: start that kernel, with this one's command line. */
#include <err.h>
#include <fcntl.h>
#include <linux/reboot.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/system.h"

int main(int argc, char **argv)
{
	const char *cmdline = read_text("/proc/cmdline");

	if (argc != 3)
		errx(2, "usage: kexec-file KERNEL INITRAMFS");
	if (syscall(SYS_kexec_file_load, open(argv[1], O_RDONLY), open(argv[2], O_RDONLY),
		    strlen(cmdline) + 1, cmdline, 0))
		err(1, "kexec_file_load");
	reboot(LINUX_REBOOT_CMD_KEXEC);
	err(1, "reboot");
}
