# SPDX-License-Identifier: GPL-2.0

# Much of this runs in the middle of an mm switch or a flush, as tlb.c does.
KCOV_INSTRUMENT := n

obj-y += settings.o decide.o
obj-y += sysfs.o
obj-y += user_cr3.o
obj-y += stats.o
obj-y += flush.o policy.o
obj-y += range.o
obj-y += kernel_flush.o
obj-y += trace.o
obj-y += user_global.o
obj-y += audit.o audit_regions.o audit_walk.o processes.o
obj-y += alias.o
obj-y += entry.o
obj-y += hidden.o hidden_area.o
obj-y += audit_hidden.o
obj-y += exempt.o
obj-y += exempt_predictor.o
obj-y += exempt_access.o
obj-y += exempt_grant.o
obj-y += promote.o
obj-y += credit.o
obj-y += exempt_verw.o
obj-y += pause.o
obj-y += extra_cr3.o
obj-$(CONFIG_MODULES) += foreign.o
obj-y += debugfs.o

obj-$(CONFIG_LEAN_PTI_TEST) += test_lean_pti.o
test_lean_pti-y := test_module.o test_driver.o

# A stable update changes the top Makefile, so that stands for the files that are searched.
quiet_cmd_check_stock = CHECK   $<
      cmd_check_stock = $(CONFIG_SHELL) $(src)/stock/check.sh $(srctree) && touch $@

stock-code = $(shell $(AWK) '$$1 == "code" { print $$2 }' $(src)/stock/watched)

$(obj)/.stock.checked: $(addprefix $(src)/stock/,watched reviewed check.awk) \
		       $(addprefix $(srctree)/,Makefile $(stock-code))
	$(call cmd,check_stock)

always-y += .stock.checked
