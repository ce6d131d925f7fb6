/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The test CPU's -cpu properties. QEMU's cpu.h includes this. */
#ifndef LAB_OPTIONS_H
#define LAB_OPTIONS_H

#include "abi.h"

struct lab_options {
	uint32_t tlb_sets, tlb_ways, tlb_pcids, tlb_recent;
	bool tlb_lru;
	bool walk_caches;
	uint32_t speculate, seed;
	bool claim_fred, claim_kvm, claim_ibpb, claim_invlpgb, claim_rdctl_no, claim_ds;
	uint32_t cost[LAB_NR_EVENTS];
};

#define LAB_COST(name, event)	DEFINE_PROP_UINT32("lab-cost-" name, X86CPU, lab.cost[event], 0)

#define LAB_PROPERTIES								\
	DEFINE_PROP_UINT32("lab-tlb-sets", X86CPU, lab.tlb_sets, 4096),		\
	DEFINE_PROP_UINT32("lab-tlb-ways", X86CPU, lab.tlb_ways, 32),		\
	DEFINE_PROP_BOOL("lab-tlb-lru", X86CPU, lab.tlb_lru, false),		\
	DEFINE_PROP_UINT32("lab-tlb-recent", X86CPU, lab.tlb_recent, 1),	\
	DEFINE_PROP_UINT32("lab-tlb-pcids", X86CPU, lab.tlb_pcids, 0),		\
	DEFINE_PROP_BOOL("lab-walk-caches", X86CPU, lab.walk_caches, true),	\
	DEFINE_PROP_UINT32("lab-speculate", X86CPU, lab.speculate, 1),		\
	DEFINE_PROP_UINT32("lab-seed", X86CPU, lab.seed, 1),			\
	DEFINE_PROP_BOOL("lab-claim-fred", X86CPU, lab.claim_fred, false),	\
	DEFINE_PROP_BOOL("lab-claim-kvm", X86CPU, lab.claim_kvm, false),	\
	DEFINE_PROP_BOOL("lab-claim-ibpb", X86CPU, lab.claim_ibpb, false),	\
	DEFINE_PROP_BOOL("lab-claim-invlpgb", X86CPU, lab.claim_invlpgb, false),\
	DEFINE_PROP_BOOL("lab-claim-rdctl-no", X86CPU, lab.claim_rdctl_no, false),\
	DEFINE_PROP_BOOL("lab-claim-ds", X86CPU, lab.claim_ds, false),		\
	LAB_COST("cr3-read", LAB_CR3_READS),					\
	LAB_COST("cr3-flushing-write", LAB_CR3_FLUSHING_WRITES),		\
	LAB_COST("cr3-noflush-write", LAB_CR3_NOFLUSH_WRITES),			\
	LAB_COST("cr4-write", LAB_CR4_WRITES),					\
	LAB_COST("invlpg", LAB_INVLPGS),					\
	LAB_COST("invpcid-address", LAB_INVPCID_ADDRESS),			\
	LAB_COST("invpcid-pcid", LAB_INVPCID_PCID),				\
	LAB_COST("invpcid-all", LAB_INVPCID_ALL),				\
	LAB_COST("invpcid-nonglobal", LAB_INVPCID_NONGLOBAL),			\
	LAB_COST("tlb-miss", LAB_TLB_MISSES),					\
	LAB_COST("lfence", LAB_LFENCES),					\
	LAB_COST("verw", LAB_VERWS),						\
	LAB_COST("ibpb", LAB_IBPBS)

#endif /* LAB_OPTIONS_H */
