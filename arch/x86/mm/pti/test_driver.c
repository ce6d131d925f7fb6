// SPDX-License-Identifier: GPL-2.0
/*
 * The part of test_lean_pti that acts as a driver with its own page protections.
 *
 * Reading "stale_vmap", "stale_pte" or "stale_pmd" makes a Global mapping in vmalloc
 * space, uses it on all CPUs, and frees it. It gives how many can still use it.
 *
 * mmap() of "map" asks for a Global page, in the way that the page offset chooses.
 * "mapped_entry" is then the PTE that it got.
 */
#include <linux/debugfs.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include <asm/tlbflush.h>

#include "test_driver.h"

#define MAGIC	0x676c6f62616c2121UL

/* The page offsets. The selftest has these numbers too. */
enum { MAP_PFN_RANGE, MAP_PAGE, MAP_PFN, MAP_IN_KERNEL };

static struct page *lent_page;
static u64 mapped_entry;

struct probe {
	unsigned long *addr;
	atomic_t hits;
};

static void probe_here(void *data)
{
	struct probe *probe = data;
	unsigned long word;

	if (!copy_from_kernel_nofault(&word, probe->addr, sizeof(word)) && word == MAGIC)
		atomic_inc(&probe->hits);
}

static int cpus_that_reach(unsigned long *addr)
{
	struct probe probe = { addr };

	on_each_cpu(probe_here, &probe, 1);
	return atomic_read(&probe.hits);
}

/* Two MiB is above any sensible tlb_single_page_flush_ceiling. */
static int count_stale(unsigned long *addr, void (*unmap)(const void *), u64 *stale)
{
	bool reached;

	*addr = MAGIC;
	/* Leave nothing else to the purge, or it might take stock's path. */
	vm_unmap_aliases();
	reached = cpus_that_reach(addr);
	unmap(addr);
	vm_unmap_aliases();
	*stale = cpus_that_reach(addr);
	return reached ? 0 : -EIO;
}

static int stale_vmap(void *data, u64 *stale)
{
	struct page **pages = kmalloc_array(PTRS_PER_PTE, sizeof(*pages), GFP_KERNEL);
	struct page *page = alloc_page(GFP_KERNEL);
	int i, err = -ENOMEM;
	void *addr;

	if (pages && page) {
		for (i = 0; i < PTRS_PER_PTE; i++)
			pages[i] = page;
		addr = vmap(pages, PTRS_PER_PTE, VM_MAP, __pgprot(__PAGE_KERNEL | _ENC));
		if (addr)
			err = count_stale(addr, vunmap, stale);
	}
	if (page)
		__free_page(page);
	kfree(pages);
	return err;
}
DEFINE_DEBUGFS_ATTRIBUTE(stale_vmap_fops, stale_vmap, NULL, "%llu\n");

/* Set the bit in the entry itself, which must be of the level that @data is. */
static int stale_entry(void *data, u64 *stale)
{
	unsigned int level, wanted = (unsigned long)data;
	/* vmalloc_huge() uses large pages only if each node can have one. */
	size_t size = PMD_SIZE * num_online_nodes();
	void *addr = wanted == PG_LEVEL_4K ? vmalloc(size) : vmalloc_huge(size, GFP_KERNEL);
	pte_t *pte;

	if (!addr)
		return -ENOMEM;
	pte = lookup_address((unsigned long)addr, &level);
	if (level != wanted) {
		vfree(addr);
		return -EOPNOTSUPP;
	}

	set_pte(pte, pte_mkglobal(ptep_get(pte)));
	flush_tlb_kernel_range((unsigned long)addr, (unsigned long)addr + PAGE_SIZE);
	return count_stale(addr, vfree, stale);
}
DEFINE_DEBUGFS_ATTRIBUTE(stale_entry_fops, stale_entry, NULL, "%llu\n");

static int note_entry(pte_t *pte, unsigned long addr, void *data)
{
	mapped_entry = pte_val(ptep_get(pte));
	return 0;
}

/* Here the driver does not ask for the Global bit. It adapts the VMA's protection. */
static int map_in_kernel(struct vm_area_struct *vma)
{
	pgprot_t prot = __pgprot(pgprot_val(vma->vm_page_prot) & ~_PAGE_USER);
	void *addr = vmap(&lent_page, 1, VM_MAP, prot);
	unsigned int level;

	if (!addr)
		return -ENOMEM;
	note_entry(lookup_address((unsigned long)addr, &level), 0, NULL);
	vunmap(addr);
	vm_unmap_aliases();
	return 0;
}

static int map_mmap(struct file *file, struct vm_area_struct *vma)
{
	unsigned long addr = vma->vm_start, pfn = page_to_pfn(lent_page);
	int err = -EINVAL;

	if (vma_pages(vma) != 1 || (vma->vm_flags & VM_MAYWRITE))
		return -EINVAL;
	if (vma->vm_pgoff == MAP_IN_KERNEL)
		return map_in_kernel(vma);

	pgprot_val(vma->vm_page_prot) |= _PAGE_GLOBAL;
	switch (vma->vm_pgoff) {
	case MAP_PFN_RANGE:
		err = remap_pfn_range(vma, addr, pfn, PAGE_SIZE, vma->vm_page_prot);
		break;
	case MAP_PAGE:
		err = vm_insert_page(vma, addr, lent_page);
		break;
	case MAP_PFN:
		vm_flags_set(vma, VM_PFNMAP);
		err = vm_fault_to_errno(vmf_insert_pfn(vma, addr, pfn), 0);
		break;
	}
	return err ?: apply_to_page_range(vma->vm_mm, addr, PAGE_SIZE, note_entry, NULL);
}

static const struct file_operations map_fops = {
	.owner = THIS_MODULE,
	.mmap = map_mmap,
};

void __init test_driver_init(struct dentry *dir, struct page *page)
{
	lent_page = page;
	debugfs_create_file_unsafe("stale_vmap", 0400, dir, NULL, &stale_vmap_fops);
	debugfs_create_file_unsafe("stale_pte", 0400, dir, (void *)PG_LEVEL_4K, &stale_entry_fops);
	debugfs_create_file_unsafe("stale_pmd", 0400, dir, (void *)PG_LEVEL_2M, &stale_entry_fops);
	debugfs_create_file_unsafe("map", 0400, dir, NULL, &map_fops);
	debugfs_create_x64("mapped_entry", 0400, dir, &mapped_entry);
}
