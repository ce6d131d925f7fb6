// SPDX-License-Identifier: GPL-2.0
/*
 * Work out from the command line and CPUID how PTI should be running, and hold
 * the log, cpuinfo and the kernel's files to it.
 */
#include <cpuid.h>
#include <glob.h>
#include <linux/const.h>
#include <sys/klog.h>
#include <sys/stat.h>

#include "../../kselftest_harness.h"
#include "lib/cmdline.h"
#include "lib/system.h"

#define SYSLOG_ACTION_READ_ALL		3
#define SYSLOG_ACTION_SIZE_BUFFER	10

#define CPUID_1_ECX_PCID		_BITUL(17)
#define CPUID_7_EBX_INVPCID		_BITUL(10)

static struct cmdline asks;

/* What should follow from it */
static struct {
	bool affected, pti, pcid, invpcid;
	const char *name;
	const char *flush;
	const char *user_global;
	const char *entry;
	bool exempt;
	int extra_cr3;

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

	SKIP_IF(return, why_not_lean() ?: geteuid() ? "not root" : NULL);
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

	boot.flush = asks.flush;
	if (!boot.pti || !boot.pcid)
		boot.flush = "none";
	else if (!boot.invpcid && !strcmp(asks.flush, "invpcid"))
		boot.flush = "auto";

	boot.user_global = boot.pti && !boot.pcid && cpuinfo_has("pge") ? asks.user_global : "off";

	sev_es = strstr(boot.log, "Features active: AMD SEV SEV-ES");
	boot.entry = asks.entry;
	if (xen_pv || cpuinfo_has("fred") || sev_es || (!boot.pti && !strcmp(boot.entry, "hidden")))
		boot.entry = "direct";
	boot.exempt = asks.exempt && boot.pti && !sev_es && strcmp(boot.entry, "hidden");
	boot.extra_cr3 = boot.pti ? asks.extra_cr3 : 0;
}

FIXTURE_TEARDOWN(mode)
{
	free(boot.log);
}

TEST_F(mode, settings)
{
	EXPECT_STREQ(boot.name, pti_setting("mode"));
	EXPECT_EQ(boot.pti && boot.pcid, !!strcmp("[none]", pti_setting("flush_policy")));
	EXPECT_STREQ(boot.user_global, pti_setting("user_global"));
	EXPECT_STREQ(boot.entry, pti_setting("entry"));
	EXPECT_STREQ(boot.exempt ? "on" : "off", pti_setting("exempt"));
	EXPECT_EQ(boot.extra_cr3, atoi(pti_setting("extra_cr3")));
}

TEST_F(mode, any_user_can_read)
{
	struct stat st;
	glob_t files;
	char **path;

	ASSERT_EQ(0, glob(PTI_SYSFS "*", 0, NULL, &files));
	for (path = files.gl_pathv; *path; path++) {
		ASSERT_EQ(0, stat(*path, &st));
		EXPECT_EQ(0444, st.st_mode & 0577)
			TH_LOG("%s", *path);
		EXPECT_STRNE("", read_text(*path) ?: "");
	}
}

/*
 * If @param=@word was asked for and @is_ignored, the reason in @file and the log must both
 * say so, in the same words. Otherwise the reason must not.
 */
static void expect_reason(struct __test_metadata *_metadata, const char *file, const char *param,
			  const char *word, bool is_ignored)
{
	char *reason = strdupa(pti_setting(file)), text[160];

	if (!strcmp(reason, "it was changed after boot"))
		return;

	snprintf(text, sizeof(text), "%s=%s ignored: ", param, word);
	EXPECT_EQ(is_ignored, !strncmp(reason, text, strlen(text)))
		TH_LOG("%s: %s", file, reason);

	snprintf(text, sizeof(text), "x86/pti: %s\n", reason);
	if (is_ignored && strstr(boot.log, "Linux version "))
		EXPECT_NE(NULL, strstr(boot.log, text));
}

TEST_F(mode, reasons)
{
	/* A pti=auto that is overruled is named too, but cannot be told from the default. */
	if (strcmp(asks.pti, "auto"))
		expect_reason(_metadata, "mode_reason", "pti", asks.pti,
			      !boot.pti && strcmp(asks.pti, "off"));
	else if (boot.pti && boot.affected)
		EXPECT_NE(NULL, strstr(pti_setting("mode_reason"), "the CPU has Meltdown"));
	EXPECT_EQ(boot.pti && !boot.pcid && strcmp(asks.pti, "nopcid"),
		  !!strstr(pti_setting("mode_reason"), "there is no PCID"));

	expect_reason(_metadata, "flush_policy_reason", "pti_flush", asks.flush,
		      strcmp(asks.flush, "auto") && strcmp(asks.flush, boot.flush));
	expect_reason(_metadata, "global_reason", "pti_global", asks.global,
		      strcmp(asks.global, "auto") && strcmp(asks.global, pti_setting("global")));
	expect_reason(_metadata, "user_global_reason", "pti_user_global", asks.user_global,
		      strcmp(asks.user_global, boot.user_global));
	expect_reason(_metadata, "entry_reason", "pti_entry", asks.entry,
		      strcmp(boot.entry, asks.entry));
	expect_reason(_metadata, "exempt_reason", "pti_exempt", "on", asks.exempt && !boot.exempt);
}

TEST_F(mode, cpuinfo)
{
	EXPECT_EQ(boot.pti, cpuinfo_has("pti"));
	EXPECT_EQ(boot.pcid, cpuinfo_has("pcid"));
	EXPECT_EQ(boot.invpcid, cpuinfo_has("invpcid"));
	EXPECT_FALSE(boot.pti && cpuinfo_has("fred"));
}

TEST_F(mode, vulnerability)
{
	const char *status = read_text("/sys/devices/system/cpu/vulnerabilities/meltdown");

	ASSERT_NE(NULL, status);
	EXPECT_EQ(!boot.affected, !strcmp(status, "Not affected"));
	EXPECT_EQ(boot.affected && boot.pti, !strcmp(status, "Mitigation: PTI"));
}

TEST_F(mode, log)
{
	const char *unknown;
	char line[160];

	if (!strstr(boot.log, "Linux version "))
		SKIP(return, "the boot messages have left the log");

	/* global_test holds the level to the command line. */
	snprintf(line, sizeof(line),
		 "x86/pti: mode=%s pcid=%s invpcid=%s flush=%s extra_cr3=%d global=%s user_global=%s entry=%s exempt=%s\n",
		 boot.name, boot.pcid ? "yes" : "no",
		 boot.invpcid ? "yes" : "no",
		 boot.flush,
		 boot.extra_cr3,
		 pti_setting("global"),
		 boot.user_global,
		 boot.entry,
		 boot.exempt ? "on" : "off");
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
}

TEST_HARNESS_MAIN
