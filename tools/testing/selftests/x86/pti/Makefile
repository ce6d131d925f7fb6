# SPDX-License-Identifier: GPL-2.0
#
# Each NAME_test.c is a test program, linked with all of lib/. A test that has
# a NAME_test_32.c beside it is built for 32-bit too, if the compiler can.

CFLAGS += -O2 -g -Wall -pthread $(KHDR_INCLUDES)

TESTS_64 := $(basename $(wildcard *_test.c))
TESTS_32 := $(basename $(wildcard *_test_32.c))

# On another architecture there is nothing to build.
ifneq ($(filter x86 x86_64,$(or $(ARCH),$(shell uname -m))),)
TEST_GEN_PROGS := $(TESTS_64) $(TESTS_32)
endif

OVERRIDE_TARGETS := 1
include ../../lib.mk

LIB := $(wildcard lib/*.c lib/*.S)
HEADERS := $(wildcard *.h lib/*.h) $(selfdir)/kselftest_harness.h
EXTRA_CLEAN := $(OUTPUT)/lib64.o $(OUTPUT)/lib32.o
CAN_BUILD_I386 := $(shell cd .. && ./check_cc.sh "$(CC)" trivial_32bit_program.c -m32)

$(OUTPUT)/lib64.o $(OUTPUT)/lib32.o: $(OUTPUT)/lib%.o: $(LIB) $(HEADERS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -m$* -fno-pie -r -nostdlib $(LIB) -o $@

$(OUTPUT)/%_test: %_test.c $(OUTPUT)/lib64.o
	$(call msg,CC,,$@)
	$(Q)$(LINK.c) -no-pie -fno-pie $^ $(LDLIBS) -o $@

$(OUTPUT)/exempt_heir_%_test: exempt_heir_%_test.c $(OUTPUT)/lib64.o exempt_%_test.c
	$(call msg,CC,,$@)
	$(Q)$(LINK.c) -no-pie -fno-pie $< $(OUTPUT)/lib64.o $(LDLIBS) -o $@

ifeq ($(CAN_BUILD_I386),1)
$(OUTPUT)/%_test_32: %_test_32.c $(OUTPUT)/lib32.o %_test.c
	$(call msg,CC,,$@)
	$(Q)$(LINK.c) -m32 -no-pie -fno-pie $< $(OUTPUT)/lib32.o $(LDLIBS) -o $@
else
# Without a 32-bit libc the run reports a skip, rather than fewer tests.
$(OUTPUT)/%_test_32:
	$(Q)printf '#!/bin/sh\necho "1..0 # SKIP built without a 32-bit libc"\nexit 4\n' > $@
	$(Q)chmod +x $@
endif
