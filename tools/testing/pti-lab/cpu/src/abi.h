/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a guest talks to the test CPU, at any privilege level: CPUID with
 * EAX = LAB_LEAF, a command in ECX, and its arguments in EBX:EDI and ESI. The
 * result is in EDX:EAX. A command concerns the CPU that it runs on.
 */
#ifndef LAB_ABI_H
#define LAB_ABI_H

#define LAB_LEAF	0x544c4200

enum lab_command {
	/* Returns LAB_LEAF. */
	LAB_HELLO,
	/* (event): how often it has happened. */
	LAB_COUNT,
	/* (address): whether it has a translation here, cached or not, whatever its rights. */
	LAB_IN_REACH,
	/* (start, length): allow injection in this code, for all CPUs. Returns 1, or 0 if full. */
	LAB_WATCH,
	/* Forget the steps and the recording. */
	LAB_RESET,
	/* (address, action): append a step. Returns 1, or 0 if full. */
	LAB_ADD_STEP,
	/* How many steps have been taken. */
	LAB_STEPS_TAKEN,
	/* (address, action): from the last step to @address, record where @action can be. */
	LAB_RECORD,
	/* (address): whether it was recorded. */
	LAB_WAS_RECORDED,
	/* (n): an NMI after one in @n of the MMU's events below, at random; 0 ends that. */
	LAB_STORM,
	/* (start, pages): user mode may have these of the kernel's half. Returns 1, or 0. */
	LAB_ALLOW,
	/* From now on, on all CPUs, check that it has no others. */
	LAB_GUARD,
	/* (finding): what that check has found. */
	LAB_FINDING,
	/* (mitigation): its count or value. */
	LAB_MITIGATION,
	/* (event): how often it has happened on all CPUs, which must share one host thread. */
	LAB_TOTAL,
	/* (on): have the guard trust every process, or stop that and check each CPU anew. */
	LAB_TRUST_ALL,
	/* (physical address): check each store to this frame. */
	LAB_WATCH_FRAME,
	/* (finding): what that check has found. */
	LAB_STORE_FINDING,
};

enum lab_store_finding {
	LAB_STORES,
	/* Those of a kernel address, and the value and physical address of the first */
	LAB_LEAKS,
	LAB_FIRST_LEAK,
	LAB_FIRST_LEAK_AT,
	LAB_NR_STORE_FINDINGS
};

enum lab_mitigation {
	/* SYSRETs and IRETs to user mode on all CPUs, just after a VERW and otherwise */
	LAB_CLEARED_RETURNS,
	LAB_UNCLEARED_RETURNS,
	/* What was last written to IA32_SPEC_CTRL */
	LAB_SPEC_CTRL,
};

/* A run is a time in user mode that follows a CR3 write. */
enum lab_finding {
	LAB_ISOLATED_RUNS,
	/* Those with more in reach, by a process that is trusted */
	LAB_TRUSTED_RUNS,
	/* The same by any other, and the address that the first had in reach */
	LAB_BREACHES,
	LAB_FIRST_BREACH,
	LAB_NR_FINDINGS
};

/* Steps are taken in turn, each before the instruction at its address. */
enum lab_action {
	/* Do nothing, but hold the later steps back until here. */
	LAB_PASS,
	LAB_NMI,
	LAB_MACHINE_CHECK,
	/* Unblock NMIs, as the IRET of an exception inside an NMI handler would. */
	LAB_UNBLOCK_NMI,
	LAB_NR_ACTIONS
};

enum lab_event {
	/* Those started, so faulting ones too, and each round of a REP. */
	LAB_INSTRUCTIONS,
	LAB_CR3_READS,
	LAB_CR3_FLUSHING_WRITES,
	LAB_CR3_NOFLUSH_WRITES,
	LAB_CR4_WRITES,
	LAB_INVLPGS,
	/* INVPCID, in the order of its types */
	LAB_INVPCID_ADDRESS,
	LAB_INVPCID_PCID,
	LAB_INVPCID_ALL,
	LAB_INVPCID_NONGLOBAL,
	LAB_TLB_MISSES,
	LAB_LFENCES,
	LAB_VERWS,
	LAB_IBPBS,
	LAB_TLB_EVICTIONS,
	LAB_SPECULATIVE_FILLS,
	LAB_PAGE_FAULTS,
	LAB_NR_EVENTS
};

#endif /* LAB_ABI_H */
