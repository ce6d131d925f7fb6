// SPDX-License-Identifier: GPL-2.0
/*
 * settings FEATURES CMDLINE: print what the kernel logs about PTI for that command line.
 *
 * This is a program for the host, linked with the default kernel's own objects. It takes
 * them through the steps of a boot that decide the settings. FEATURES has a word for
 * each of the CPU's that counts. It has no C library, which would need the stack aligned
 * to 16 bytes where kernel code keeps 8.
 */
#include <linux/moduleparam.h>
#include <linux/printk.h>
#include <linux/pti.h>
#include <linux/sprintf.h>
#include <linux/string.h>

#include <asm/hypervisor.h>
#include <asm/pti_settings.h>
#include <asm/unistd.h>

/* What the objects need of the rest of the kernel */

struct cpuinfo_x86 boot_cpu_data;
enum x86_hypervisor_type x86_hyper_type;
int alternatives_patched;

asm(".pushsection .text\n"
	".globl __x86_return_thunk\n"
	"__x86_return_thunk: ret\n"
	".irp reg, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
	".globl __x86_indirect_thunk_\\reg\n"
	"__x86_indirect_thunk_\\reg: jmp *%\\reg\n"
	".endr\n"
	".popsection");

static void host_call(long nr, long a, long b, long c)
{
	asm volatile("syscall" : "+a" (nr) : "D" (a), "S" (b), "d" (c) : "rcx", "r11", "memory");
}

int _printk(const char *format, ...)
{
	char text[512];
	va_list args;
	int len;

	va_start(args, format);
	len = vscnprintf(text, sizeof(text), printk_skip_headers(format), args);
	va_end(args);
	host_call(__NR_write, 1, (long)text, len);
	return len;
}

static int early_option(char *name, char *value, const char *unused, void *arg)
{
	const struct obs_kernel_param *param;

	for (param = __setup_start; param < __setup_end; param++) {
		if (param->early && parameq(name, param->str) && param->setup_func(value))
			_printk("Malformed early option '%s'\n", name);
	}
	return 0;
}

static void __used run(char **argv)
{
	static const struct {
		const char *word;
		unsigned int bit;
	} features[] = {
		{ "meltdown",	X86_BUG_CPU_MELTDOWN },
		{ " pcid",	X86_FEATURE_PCID },
		{ "invpcid",	X86_FEATURE_INVPCID },
		{ "pge",	X86_FEATURE_PGE },
		{ "amd",	X86_FEATURE_K8 },
		{ "fred",	X86_FEATURE_FRED },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(features); i++) {
		if (strstr(argv[1], features[i].word))
			set_cpu_cap(&boot_cpu_data, features[i].bit);
	}

	parse_args("early options", argv[2], NULL, 0, 0, 0, NULL, early_option);
	pti_check_boottime_disable();
	pti_decide_settings();
	host_call(__NR_exit, 0, 0, 0);
}

asm(".pushsection .text\n"
	".globl _start\n"
	"_start: lea 8(%rsp), %rdi\n"
	"call run\n"
	"ud2\n"
	".popsection");
