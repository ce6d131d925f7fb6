// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host.h"
#include "processes.h"
#include "testcpu.h"

#define CPUID_1_ECX_PCID	BIT(17)
#define CPUID_1_ECX_HYPERVISOR	BIT(31)
#define CPUID_7_EBX_INVPCID	BIT(10)
#define HYPERVISOR_LEAF		0x40000000
#define SECOND_HYPERVISOR_LEAF	0x40000100

static const char *signature_at(unsigned int leaf)
{
	unsigned int eax, words[4] = { };

	__cpuid(leaf, eax, words[0], words[1], words[2]);
	return format("%s", (char *)words);
}

static void read_cpuid(struct machine *m)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	m->signature = format("%#x", eax);
	m->pcid.offered = ecx & CPUID_1_ECX_PCID;
	m->hypervisor = "none";
	if (ecx & CPUID_1_ECX_HYPERVISOR)
		identify_host(m, signature_at(HYPERVISOR_LEAF),
			      signature_at(SECOND_HYPERVISOR_LEAF));
	m->invpcid.offered = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
			     (ebx & CPUID_7_EBX_INVPCID);
}

/* Any kernel shows its flags to any user, so the mode needs no Lean PTI. */
static void read_cpuinfo(struct machine *m)
{
	const char *cpuinfo = read_text("/proc/cpuinfo"), *flags = find_field(cpuinfo, "flags");

	if (!flags)
		die(STATUS_UNSUPPORTED, "/proc/cpuinfo has no flags; is /proc mounted?");
	m->flags = flags;
	m->cpu = find_field(cpuinfo, "model name");
	m->vendor = find_field(cpuinfo, "vendor_id");
	m->microcode = find_field(cpuinfo, "microcode");
	m->pcid.used = has_word(flags, "pcid");
	m->invpcid.used = has_word(flags, "invpcid");
	m->smep = has_word(flags, "smep");
	m->mode = !has_word(flags, "pti") ? "off" : m->pcid.used ? "on" : "nopcid";
}

/* The contents of the files that match @pattern, by their last names. */
static struct json *read_files(const char *pattern)
{
	struct json *files = json_add(NULL, NULL, JSON_OBJECT);
	glob_t found;
	char **path;

	if (glob(pattern, 0, NULL, &found))
		return files;
	for (path = found.gl_pathv; *path; path++)
		json_add_string(files, strrchr(*path, '/') + 1, read_text(*path));
	return files;
}

/* Each governor that some CPU has, once. */
static const char *read_governors(void)
{
	struct json *file = read_files(SYS_CPU "cpufreq/policy*/scaling_governor")->first;
	const char *list = NULL;

	for (; file; file = file->next) {
		if (file->string && !has_word(list, file->string))
			list = list ? format("%s %s", list, file->string) : file->string;
	}
	return list ?: "none";
}

const char *read_clocksource(void)
{
	return read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource");
}

bool uses_user_global(const struct machine *m)
{
	return equal(m->user_global, "on") || equal(m->user_global, "auto");
}

bool is_exempt_itself(void)
{
	return equal(own_exemption(), "yes");
}

void machine_read(struct machine *m)
{
	struct problem ignored;
	struct utsname names;

	uname(&names);
	*m = (struct machine){
		.kernel = format("%s", names.release),
		.build = format("%s", names.version),
		.cmdline = read_text("/proc/cmdline"),
		.governor = read_governors(),
		.clocksource = read_clocksource(),
		.xen_pv = equal(read_text("/sys/hypervisor/guest_type"), "PV"),
		.seccomp = equal(find_field(read_text("/proc/self/status"), "Seccomp"), "2"),
		.vulnerabilities = read_files(SYS_CPU "vulnerabilities/*"),
		.global = setting_read("global"),
		.user_global = setting_read("user_global"),
		.entry = setting_read("entry"),
		.exempt = own_exemption() ? "on" : "off",
		.paused = is_paused(),
		.extra_cr3 = setting_read("extra_cr3"),
		.lean = kernel_is_lean(),
		.flush_ceiling = knob_read("tlb_single_page_flush_ceiling", &ignored),
	};
	read_cpuid(m);
	read_cpuinfo(m);
	audit_read(&m->audit);
	policies_read(&m->policies, &ignored);
}

/* Only QEMU's emulation calls itself that. With KVM it has the host's CPU, and KVM's name. */
static const char *kind_of_time(const struct machine *m)
{
	if (!on_test_cpu() && !equal(m->hypervisor, "QEMU"))
		return "real";
	return clock_counts_instructions() ? "modelled" : "emulator";
}

void machine_record(const struct machine *m, struct json *result)
{
	const struct json unknown = { .type = JSON_NULL };
	struct json *record = json_add(result, "machine", JSON_OBJECT);

	json_add_string(record, "kernel", m->kernel);
	json_add_string(record, "build", m->build);
	json_add_string(record, "cmdline", m->cmdline);
	json_add_string(record, "cpu", m->cpu);
	json_add_string(record, "vendor", m->vendor);
	json_add_string(record, "signature", m->signature);
	json_add_string(record, "microcode", m->microcode);
	json_add_number(record, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
	json_add_string(record, "governor", m->governor);
	json_add_string(record, "hypervisor", m->hypervisor);
	json_add_string(record, "platform", m->platform);
	json_add_bool(record, "test_cpu", on_test_cpu());
	json_add_string(record, "time", kind_of_time(m));
	json_add_string(record, "clocksource", m->clocksource);
	json_add_string(record, "audit", m->audit.state);
	json_add_alias(record, "audit_rules", m->audit.rules ?: &unknown);
	json_add_bool(record, "seccomp", m->seccomp);

	json_add(record, "lean_pti", m->lean < 0 ? JSON_NULL : JSON_BOOL)->number = m->lean;
	json_add_string(record, "mode", m->mode);
	json_add_bool(record, "pcid", m->pcid.used);
	json_add_bool(record, "invpcid", m->invpcid.used);
	json_add_string(record, "flush", m->policies.current);
	json_add_number(record, "flush_ceiling", m->flush_ceiling ? atof(m->flush_ceiling) : NAN);
	json_add_string(record, "global", m->global);
	json_add_string(record, "user_global", m->user_global);
	json_add_string(record, "entry", m->entry);
	json_add_string(record, "exempt", m->exempt);
	json_add_bool(record, "exempted", is_exempt_itself());
	json_add_bool(record, "paused", m->paused);
	json_add_alias(record, "vulnerabilities", m->vulnerabilities);
}
