// SPDX-License-Identifier: GPL-2.0
/*
 * Work out from the command line and CPUID how PTI should be running, and hold
 * the log, cpuinfo, sysfs and debugfs to it.
 */
#include <cpuid.h>
#include <linux/const.h>
#include <sys/klog.h>

#include "../../kselftest_harness.h"
#include "lib/cmdline.h"
#include "lib/policy.h"

#define SYSLOG_ACTION_READ_ALL		3
#define SYSLOG_ACTION_SIZE_BUFFER	10

#define CPUID_1_ECX_PCID		_BITUL(17)
#define CPUID_7_EBX_INVPCID		_BITUL(10)

static struct cmdline asks;

/* What should follow from it */
static struct {
	bool affected, pti, pcid, invpcid, user_global, exempt;
	const char *name, *entry;

	char *log;
} boot;

FIXTURE(mode) {};

static char *read_log(void)
{
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	char *log = calloc(size > 0 ? 2 * size : 1, 1);

	if (size > 0)
		klogctl(SYSLOG_ACTION_READ_ALL, log, 2 * size - 1);
	return log;
}

/* How often "pti" is in @text */
static int mentions(const char *text)
{
	int count = 0;

	for (; (text = strstr(text, "pti")); text++)
		count++;
	return count;
}

FIXTURE_SETUP(mode)
{
	unsigned int eax, ebx, ecx, edx;
	bool xen_pv, sev_es;

	SKIP_IF(return, why_no_debugfs());
	asks = parse_cmdline(early_cmdline(), true);
	boot.log = read_log();
	boot.affected = has_word(read_text("/proc/cpuinfo"), "cpu_meltdown");
	xen_pv = !strcmp(read_text("/sys/hypervisor/guest_type") ?: "", "PV");

	if (!strcmp(asks.pti, "auto"))
		boot.pti = boot.affected || !strcmp(asks.entry, "hidden");
	else
		boot.pti = strcmp(asks.pti, "off");
	boot.pti &= !asks.mitigations_off && !xen_pv;

	__cpuid(1, eax, ebx, ecx, edx);
	boot.pcid = (ecx & CPUID_1_ECX_PCID) && !asks.nopcid && !xen_pv && cpuinfo_has("pge") &&
		     !(boot.pti && !strcmp(asks.pti, "nopcid")) &&
		     !strstr(boot.log, "Incomplete global flushes, disabling PCID");
	boot.invpcid = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
			(ebx & CPUID_7_EBX_INVPCID) && !asks.noinvpcid;
	/* There the kernel's CPUID is Xen's answer, and this program's may be the CPU's. */
	if (xen_pv)
		boot.invpcid = cpuinfo_has("invpcid");

	boot.name = !boot.pti ? "off" : boot.pcid ? "on" : "nopcid";
	boot.user_global = asks.user_global && boot.pti && !boot.pcid && cpuinfo_has("pge");

	sev_es = strstr(boot.log, "Features active: AMD SEV SEV-ES");
	boot.entry = asks.entry;
	if (xen_pv || cpuinfo_has("fred") || sev_es || (!boot.pti && !strcmp(boot.entry, "hidden")))
		boot.entry = "direct";
	boot.exempt = asks.exempt && boot.pti && !sev_es && strcmp(boot.entry, "hidden");
}

FIXTURE_TEARDOWN(mode)
{
	free(boot.log);
}

TEST_F(mode, debugfs)
{
	EXPECT_STREQ(boot.name, read_text(X86_DEBUGFS "pti/mode"));
	EXPECT_EQ(boot.pti && boot.pcid, !policy_offered("none"));
	EXPECT_STREQ(boot.user_global ? "on" : "off", read_text(X86_DEBUGFS "pti/user_global"));
	EXPECT_STREQ(boot.entry, read_text(X86_DEBUGFS "pti/entry"));
	EXPECT_STREQ(boot.exempt ? "on" : "off", read_text(X86_DEBUGFS "pti/exempt"));
}

TEST_F(mode, cpuinfo)
{
	EXPECT_EQ(boot.pti, cpuinfo_has("pti"));
	EXPECT_EQ(boot.pcid, cpuinfo_has("pcid"));
	EXPECT_EQ(boot.invpcid, cpuinfo_has("invpcid"));
	EXPECT_FALSE(boot.pti && cpuinfo_has("fred"));
}

TEST_F(mode, sysfs)
{
	const char *status = read_text("/sys/devices/system/cpu/vulnerabilities/meltdown");

	ASSERT_NE(NULL, status);
	EXPECT_EQ(!boot.affected, !strcmp(status, "Not affected"));
	EXPECT_EQ(boot.affected && boot.pti, !strcmp(status, "Mitigation: PTI"));
}

TEST_F(mode, log)
{
	const char *flush = asks.flush, *unknown;
	char line[160];

	if (!strstr(boot.log, "Linux version "))
		SKIP(return, "the boot messages have left the log");

	if (!boot.pti || !boot.pcid)
		flush = "none";
	else if (!boot.invpcid && !strcmp(flush, "invpcid"))
		flush = "auto";
	/* global_test holds pti/global to the command line. */
	snprintf(line, sizeof(line),
		 "x86/pti: mode=%s pcid=%s invpcid=%s flush=%s extra_cr3=%d global=%s user_global=%s entry=%s exempt=%s\n",
		 boot.name, boot.pcid ? "yes" : "no", boot.invpcid ? "yes" : "no", flush,
		 boot.pti ? asks.extra_cr3 : 0, read_text(X86_DEBUGFS "pti/global"),
		 boot.user_global ? "on" : "off", boot.entry, boot.exempt ? "on" : "off");
	EXPECT_NE(NULL, strstr(boot.log, line))
		TH_LOG("missing: %s", line);
	EXPECT_EQ(boot.pti, !!strstr(boot.log, "page tables isolation: enabled"));

	/* None of ours is handed on to init as unknown. Others, like "options=", may be. */
	unknown = strstr(boot.log, "Unknown kernel command line parameters");
	if (unknown) {
		struct cmdline shown = parse_cmdline(read_text("/proc/cmdline"), true);

		unknown = strndupa(unknown, strcspn(unknown, "\n"));
		EXPECT_LE(mentions(unknown), mentions(shown.others));
	}

	/* A request that had no effect is named. */
	snprintf(line, sizeof(line), "x86/pti: pti_flush=%s ignored: ", asks.flush);
	if (strcmp(asks.flush, "auto") && strcmp(asks.flush, flush))
		EXPECT_NE(NULL, strstr(boot.log, line));
	snprintf(line, sizeof(line), "x86/pti: pti=%s ignored: ", asks.pti);
	if (!boot.pti && has_word("on nopcid", asks.pti))
		EXPECT_NE(NULL, strstr(boot.log, line));
	if (asks.user_global && !boot.user_global)
		EXPECT_NE(NULL, strstr(boot.log, "x86/pti: pti_user_global=on ignored: "));
	if (asks.exempt && !boot.exempt)
		EXPECT_NE(NULL, strstr(boot.log, "x86/pti: pti_exempt=on ignored: "));
	snprintf(line, sizeof(line), "x86/pti: pti_entry=%s ignored: ", asks.entry);
	if (strcmp(boot.entry, asks.entry))
		EXPECT_NE(NULL, strstr(boot.log, line));
}

TEST_HARNESS_MAIN
