// SPDX-License-Identifier: GPL-2.0
/*
 * What tools/testing/selftests/x86/pti/ cannot do from user mode. The files are
 * in debugfs, under test_lean_pti/.
 *
 * "vmalloc" and "entry_area" are each one kernel page, which maps one of two
 * frames. Writing N maps the other frame, and flushes N pages from there on.
 * Reading gives 1 if the CPU sees the current frame, and 0 if the old one.
 *
 * User mode has "entry_area" mapped too, which fails the audit. So it is mapped
 * only from its first use until N is written to "entry_area_unmap".
 *
 * "poke" has one byte. Reading stores it for the reader, and then patches kernel text.
 *
 * Reading N bytes of "unmap" reads N pages from the buffer's address on, unmaps them,
 * and tries again. It fails with ESTALE if one can still be read.
 *
 * Writing a number to "purge" releases the vmalloc areas that were freed lazily.
 *
 * "readable_text" takes an address only if kernel_text_address() does.
 *
 * While "sample_nmis" is Y, each NMI is perf's event "emulation-faults", with the
 * registers that it interrupted. That stands in for a PMU where there is none.
 */
#include <linux/cleanup.h>
#include <linux/debugfs.h>
#include <linux/jump_label.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include <asm/cpu_entry_area.h>
#include <asm/nmi.h>
#include <asm/tlbflush.h>

#include "test_driver.h"

#define MAX_FLUSH_PAGES	1024
#define NO_FRAME	-1

/* Each frame starts with its index. */
static struct page *frames;

static struct slot {
	unsigned long addr;
	pte_t *pte;
	pgprot_t prot;
	int frame;
} in_vmalloc, in_entry_area;

static DEFINE_MUTEX(slot_lock);
static DEFINE_STATIC_KEY_FALSE(poked);
static struct dentry *dir;

static int set_slot(struct slot *slot, int frame, u64 flush_pages)
{
	if (!flush_pages || flush_pages > MAX_FLUSH_PAGES)
		return -EINVAL;

	slot->frame = frame;
	set_pte(slot->pte, frame == NO_FRAME ? __pte(0) : mk_pte(frames + frame, slot->prot));
	flush_tlb_kernel_range(slot->addr, slot->addr + flush_pages * PAGE_SIZE);
	return 0;
}

static int slot_remap(void *data, u64 flush_pages)
{
	struct slot *slot = data;

	guard(mutex)(&slot_lock);
	return set_slot(slot, !slot->frame, flush_pages);
}

static int slot_unmap(void *data, u64 flush_pages)
{
	guard(mutex)(&slot_lock);
	return set_slot(data, NO_FRAME, flush_pages);
}
DEFINE_DEBUGFS_ATTRIBUTE(unmap_fops, NULL, slot_unmap, "%llu\n");

static int purge(void *data, u64 ignored)
{
	vm_unmap_aliases();
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(purge_fops, NULL, purge, "%llu\n");

static int check_text(void *data, u64 addr)
{
	return kernel_text_address(addr) ? 0 : -EFAULT;
}
DEFINE_DEBUGFS_ATTRIBUTE(text_fops, NULL, check_text, "%llu\n");

static int slot_check(void *data, u64 *current_frame)
{
	struct slot *slot = data;

	guard(mutex)(&slot_lock);
	if (slot->frame == NO_FRAME)
		set_slot(slot, 0, 1);
	*current_frame = READ_ONCE(*(int *)slot->addr) == slot->frame;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(slot_fops, slot_check, slot_remap, "%llu\n");

static pte_t *pte_of(void *addr)
{
	unsigned int level;

	return lookup_address((unsigned long)addr, &level);
}

static void slot_init(struct slot *slot, const char *name, void *addr, pgprot_t prot, int frame)
{
	*slot = (struct slot){ (unsigned long)addr, pte_of(addr), prot, frame };
	debugfs_create_file_unsafe(name, 0600, dir, slot, &slot_fops);
}

static ssize_t poke_read(struct file *file, char __user *buf, size_t count, loff_t *ppos)
{
	if (!count || *ppos)
		return 0;
	if (put_user(1, buf))
		return -EFAULT;

	if (static_branch_unlikely(&poked))
		static_branch_disable(&poked);
	else
		static_branch_enable(&poked);
	*ppos = 1;
	return 1;
}

static const struct file_operations poke_fops = {
	.owner = THIS_MODULE,
	.read = poke_read,
	.llseek = default_llseek,
};

static size_t readable_pages(char __user *start, size_t pages)
{
	size_t readable = 0;
	char byte __always_unused;

	while (pages--)
		readable += !get_user(byte, start + pages * PAGE_SIZE);
	return readable;
}

static ssize_t unmap_read(struct file *file, char __user *buf, size_t pages, loff_t *ppos)
{
	if (pages > MAX_FLUSH_PAGES || readable_pages(buf, pages) != pages)
		return -EINVAL;

	return vm_munmap((unsigned long)buf, pages * PAGE_SIZE) ?:
	       readable_pages(buf, pages) ? -ESTALE : 0;
}

static const struct file_operations user_unmap_fops = {
	.owner = THIS_MODULE,
	.read = unmap_read,
};

static bool sample_nmis;

static int sample_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!READ_ONCE(sample_nmis))
		return NMI_DONE;

	__perf_sw_event(PERF_COUNT_SW_EMULATION_FAULTS, 1, regs, 0);
	return NMI_HANDLED;
}

static int __init test_lean_pti_init(void)
{
	struct cpu_entry_area *cea = get_cpu_entry_area(0);
	void *addr;

	frames = alloc_pages(GFP_KERNEL | __GFP_ZERO, 1);
	if (!frames)
		return -ENOMEM;
	*(int *)page_address(frames + 1) = 1;

	addr = vmap(&frames, 1, VM_MAP, PAGE_KERNEL_RO);
	if (!addr) {
		__free_pages(frames, 1);
		return -ENOMEM;
	}

	dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	slot_init(&in_vmalloc, "vmalloc", addr, PAGE_KERNEL_RO, 0);

	/*
	 * Borrow a guard page, and map it like the GDT. Being read-only, it
	 * still stops an overflow of the stack above it.
	 */
	slot_init(&in_entry_area, "entry_area", cea->estacks.MCE_stack_guard,
		  pte_pgprot(ptep_get(pte_of(cea->gdt))), NO_FRAME);
	debugfs_create_file_unsafe("entry_area_unmap", 0200, dir, &in_entry_area, &unmap_fops);

	debugfs_create_file("poke", 0400, dir, NULL, &poke_fops);
	debugfs_create_file("unmap", 0400, dir, NULL, &user_unmap_fops);
	debugfs_create_file_unsafe("purge", 0200, dir, NULL, &purge_fops);
	debugfs_create_file_unsafe("readable_text", 0200, dir, NULL, &text_fops);
	test_driver_init(dir, frames);

	if (!register_nmi_handler(NMI_LOCAL, sample_nmi, 0, KBUILD_MODNAME))
		debugfs_create_bool("sample_nmis", 0600, dir, &sample_nmis);
	return 0;
}
module_init(test_lean_pti_init);

static void __exit test_lean_pti_exit(void)
{
	debugfs_remove(dir);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	set_slot(&in_entry_area, NO_FRAME, 1);
	vunmap((void *)in_vmalloc.addr);
	vm_unmap_aliases();
	__free_pages(frames, 1);
}
module_exit(test_lean_pti_exit);

MODULE_DESCRIPTION("Kernel side of the Lean PTI selftests");
MODULE_IMPORT_NS(LEAN_PTI_TEST);
MODULE_LICENSE("GPL");
