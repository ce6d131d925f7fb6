// SPDX-License-Identifier: GPL-2.0
/*
 * Work out from the command line and CPUID how PTI should be running, and hold
 * the log, cpuinfo, sysfs and debugfs to it.
 */
#include <cpuid.h>
#include <sys/klog.h>

#include "../../kselftest_harness.h"
#include "lib/policy.h"

#define SYSLOG_ACTION_READ_ALL		3
#define SYSLOG_ACTION_SIZE_BUFFER	10

#define CPUID_1_ECX_PCID		(1 << 17)
#define CPUID_7_EBX_INVPCID		(1 << 10)

FIXTURE(mode) {
	/* The last valid value of each parameter */
	const char *request, *flush;
	int extra_cr3;
	bool mitigations_off, nopcid, noinvpcid;

	/* What should follow from them */
	bool affected, pti, pcid, invpcid;
	const char *name;

	char *log;
};

static char *read_log(void)
{
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	char *log = calloc(size > 0 ? 2 * size : 1, 1);

	if (size > 0)
		klogctl(SYSLOG_ACTION_READ_ALL, log, 2 * size - 1);
	return log;
}

static void parse_cmdline(FIXTURE_DATA(mode) *self)
{
	char *rest = strdup(read_text("/proc/cmdline")), *name, *value;

	self->request = "auto";
	self->flush = "auto";
	while ((value = strsep(&rest, " ")) && strcmp(value, "--")) {
		name = strsep(&value, "=");
		if (!strcmp(name, "nopti"))
			self->request = "off";
		self->nopcid |= !value && !strcmp(name, "nopcid");
		self->noinvpcid |= !value && !strcmp(name, "noinvpcid");
		if (!value)
			continue;
		if (!strcmp(name, "pti") && has_word("auto on off nopcid", value))
			self->request = value;
		if (!strcmp(name, "pti_flush") && has_word("auto invpcid deferred", value))
			self->flush = value;
		if (!strcmp(name, "pti_extra_cr3") && has_word("0 1 2 3 4 5 6 7 8", value))
			self->extra_cr3 = atoi(value);
		if (!strcmp(name, "mitigations") && has_word("off auto auto,nosmt", value))
			self->mitigations_off = !strcmp(value, "off");
	}
}

FIXTURE_SETUP(mode)
{
	unsigned int eax, ebx, ecx, edx;
	bool xen_pv;

	SKIP_IF(why_no_debugfs());
	parse_cmdline(self);
	self->log = read_log();
	self->affected = has_word(read_text("/proc/cpuinfo"), "cpu_meltdown");
	xen_pv = !strcmp(read_text("/sys/hypervisor/guest_type") ?: "", "PV");

	if (!strcmp(self->request, "auto"))
		self->pti = self->affected;
	else
		self->pti = strcmp(self->request, "off");
	self->pti &= !self->mitigations_off && !xen_pv;

	__cpuid(1, eax, ebx, ecx, edx);
	self->pcid = (ecx & CPUID_1_ECX_PCID) && !self->nopcid && !xen_pv &&
		     !(self->pti && !strcmp(self->request, "nopcid")) &&
		     !strstr(self->log, "Incomplete global flushes, disabling PCID");
	self->invpcid = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
			(ebx & CPUID_7_EBX_INVPCID) && !self->noinvpcid;

	self->name = !self->pti ? "off" : self->pcid ? "on" : "nopcid";
}

FIXTURE_TEARDOWN(mode)
{
	free(self->log);
}

TEST_F(mode, debugfs)
{
	EXPECT_STREQ(self->name, read_text(X86_DEBUGFS "pti/mode"));
	EXPECT_EQ(self->pti && self->pcid, !policy_offered("none"));
}

TEST_F(mode, cpuinfo)
{
	EXPECT_EQ(self->pti, cpuinfo_has("pti"));
	EXPECT_EQ(self->pcid, cpuinfo_has("pcid"));
	EXPECT_EQ(self->invpcid, cpuinfo_has("invpcid"));
	EXPECT_FALSE(self->pti && cpuinfo_has("fred"));
}

TEST_F(mode, sysfs)
{
	const char *status = read_text("/sys/devices/system/cpu/vulnerabilities/meltdown");

	ASSERT_NE(NULL, status);
	EXPECT_EQ(!self->affected, !strcmp(status, "Not affected"));
	EXPECT_EQ(self->affected && self->pti, !strcmp(status, "Mitigation: PTI"));
}

TEST_F(mode, log)
{
	const char *flush = self->flush;
	char line[128];

	if (!strstr(self->log, "Linux version "))
		SKIP(return, "the boot messages have left the log");

	if (!self->pti || !self->pcid)
		flush = "none";
	else if (!self->invpcid && !strcmp(flush, "invpcid"))
		flush = "auto";
	snprintf(line, sizeof(line), "x86/pti: mode=%s pcid=%s invpcid=%s flush=%s extra_cr3=%d\n",
		 self->name, self->pcid ? "yes" : "no", self->invpcid ? "yes" : "no", flush,
		 self->pti ? self->extra_cr3 : 0);
	EXPECT_NE(NULL, strstr(self->log, line))
		TH_LOG("missing: %s", line);
	EXPECT_EQ(self->pti, !!strstr(self->log, "page tables isolation: enabled"));

	/* A request that had no effect is named, and one that had is not. */
	snprintf(line, sizeof(line), "x86/pti: pti_flush=%s ignored: ", self->flush);
	EXPECT_EQ(strcmp(self->flush, "auto") && strcmp(self->flush, flush),
		  !!strstr(self->log, line));
	snprintf(line, sizeof(line), "x86/pti: pti=%s ignored: ", self->request);
	if (!self->pti && has_word("on nopcid", self->request))
		EXPECT_NE(NULL, strstr(self->log, line));
}

TEST_HARNESS_MAIN
