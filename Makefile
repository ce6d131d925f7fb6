# SPDX-License-Identifier: GPL-2.0
#
# The front door. Every step works out by itself what is left to do.

LAB := tools/testing/pti-lab

# The scripts take these from the environment, exactly as they were typed.
OPTIONS := ACCEL APPEND BASE CMD CONFIG CPU CPU_PROPERTIES IMAGE KERNEL LEAN_PTI_CACHE LINUX_SRC \
	   LSMOD MIXES MODEL ONLY PATCH PTI QEMU QEMU_SRC SEED SHARE TIMEOUT
$(foreach name,$(OPTIONS),$(eval override $(name) := $$(value $(name))))
export $(OPTIONS)

CHOSEN_KERNEL := kernel-$(or $(KERNEL),default)
# Unless a kernel is named, the tests boot the newest base too.
NEWEST := $(if $(BASE)$(LINUX_SRC),,newest)

MAKEFLAGS += --silent --always-make
.NOTPARALLEL:

all: kernel-default ptictl			## Build build/bzImage and build/ptictl
ptictl: deps-kernel tree			## Build only build/ptictl
	scripts/build-ptictl
stock: kernel-stock				## Build build/stock/bzImage, without the series
deb: deb-options deps-deb ptictl		## Build packages in build/deb, from CONFIG
	scripts/build-deb deb

boot: guest $(if $(IMAGE),,$(CHOSEN_KERNEL))	## Boot a guest with a shell, or run CMD in it
	$(LAB)/run.py boot
kselftest: guest $(CHOSEN_KERNEL)		## Run the selftests in one guest
	$(LAB)/run.py kselftest
test: lab $(NEWEST)				## Run lint, the lab's own tests and the quick runs
	$(LAB)/run.py test
test-full: deps-full lab $(NEWEST) programs kernel-virt	## Run all that, stock and the slow checks
	$(LAB)/guest/build-xen
	$(LAB)/run.py test-full
test-deb: deps-distro guest			## Install packages in a Debian image, and test it
	$(LAB)/distro/build
	$(LAB)/run.py test-deb
mutants: deps-bochs guests			## Check that the tests notice broken kernels
	$(LAB)/run.py mutants
mutants-full: guests				## The same for a change to each line of the core
	$(LAB)/run.py mutants-full
bench: programs					## Compare stock and the series in modelled cycles
	$(LAB)/run.py bench
figures: programs				## Do that, and put the results into the manual
	$(LAB)/run.py figures
search: guest kernel-default kernel-stock	## Look for a workload on which the series loses
	$(LAB)/run.py search
lint: deps-lint guest kernel-default		## Run the linters
	$(LAB)/run.py lint

tree: deps-source				## Update build/linux from the repository
	scripts/tree
refresh: deps-source				## Save edits in build/linux to the repository
	scripts/refresh
series: deps-source				## Export build/series/0*.patch, for git am
	scripts/export
apply: deps-source				## Patch your own tree, LINUX_SRC
	scripts/apply
port: deps-source				## Fit the series to BASE, where a patch does not apply
	scripts/port
fetch: deps-source				## Look for a newer point release on the Debian mirror
	scripts/update
clean:						## Delete build/ and the work tree
	scripts/clean

help:						## Show this list
	sed -n 's/^\([a-z-]*\):.*## /  \1|/p' Makefile | awk -F'|' '{ printf "%-15s%s\n", $$1, $$2 }'
	echo
	echo '  PTI=on|off|auto|nopcid   CPU=$(shell sed -n "s/^\[\(.*\)\]/\1/p" $(LAB)/cpus.toml | paste -sd"|")'
	echo '  KERNEL=default|debug|stock|virt   APPEND=parameters   CMD=command   TIMEOUT=seconds'
	echo '  ACCEL=tcg|mttcg|icount|kvm   QEMU=program   CPU_PROPERTIES=list   ONLY=pattern'
	echo '  MODEL=$(shell sed -n "s/^\[\([^.]*\)\]/\1/p" $(LAB)/bench/machines.toml | paste -sd"|")   SEED=number   MIXES=number'
	echo '  BASE=$(shell ls -v bases | paste -sd"|")   LINUX_SRC=tree or tarball   QEMU_SRC=tarball'
	echo '  IMAGE=bzImage   SHARE=folder   PATCH=words of a subject   LEAN_PTI_CACHE=folder'
	echo '  CONFIG=kernel configuration   LSMOD=list of the modules to keep'

lab: deps-lab guests
	$(LAB)/cpu/tests/build
	$(LAB)/settings/build
newest:
	$(MAKE) BASE=7.3 guest kernel-default
guests: deps-guests guest kernel-default kernel-debug
	$(LAB)/guest/build-extra stress stress-ng
	$(LAB)/guest/build-extra perf perf
programs: deps-programs guest kernel-default kernel-stock
	$(LAB)/bench/build
	$(LAB)/bench/build-servers
guest: options $(if $(QEMU),,test-cpu) ptictl
	$(LAB)/guest/build
options: deps-guest
	$(LAB)/run.py check-options
deb-options:
	scripts/build-deb --check
# To unpack the kernel takes one core, so the other builds the test CPU meanwhile.
test-cpu: deps-guest
	echo scripts/tree $(LAB)/cpu/build | xargs -P2 -n1 env
kernel-stock: deps-kernel
	scripts/build-kernel stock
kernel-%: deps-kernel tree
	scripts/build-kernel $*
deps-%:
	scripts/install-deps $*

.PHONY: all ptictl stock deb boot kselftest test test-full test-deb mutants mutants-full bench \
	figures search lint tree refresh series apply port fetch clean help lab guests programs guest options \
	deb-options test-cpu newest
