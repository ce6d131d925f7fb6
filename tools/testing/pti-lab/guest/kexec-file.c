// SPDX-License-Identifier: GPL-2.0
/*
 * kexec-file KERNEL INITRAMFS [CMDLINE]: start that kernel, with this one's command line.
 * With CMDLINE, only load it, to be started by a panic.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kexec.h>
#include <linux/reboot.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/system.h"

int main(int argc, char **argv)
{
	bool on_crash = argc == 4;
	const char *cmdline = on_crash ? argv[3] : read_text("/proc/cmdline");

	if (argc != 3 && !on_crash)
		errx(2, "usage: kexec-file KERNEL INITRAMFS [CMDLINE]");
	if (syscall(SYS_kexec_file_load, open(argv[1], O_RDONLY), open(argv[2], O_RDONLY),
		    strlen(cmdline) + 1, cmdline, on_crash ? KEXEC_FILE_ON_CRASH : 0))
		err(1, "kexec_file_load");
	if (on_crash)
		return 0;
	reboot(LINUX_REBOOT_CMD_KEXEC);
	err(1, "reboot");
}
