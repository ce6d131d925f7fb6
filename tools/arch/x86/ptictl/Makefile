# SPDX-License-Identifier: GPL-2.0
#
# make [O=folder] [LDFLAGS=-static] [install prefix=/usr DESTDIR=folder]

prefix	?= /usr/local
O	?= .
CFLAGS	?= -O2 -g

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes
SOURCES	 := $(filter-out bench/gtod32.c,$(sort $(wildcard *.c bench/*.c)))
HEADERS	 := $(wildcard *.h bench/*.h)

$(O)/ptictl: $(SOURCES) $(HEADERS) $(O)/gtod32 Makefile
	$(CC) $(CPPFLAGS) -D_GNU_SOURCE -DGTOD32='"$(O)/gtod32"' $(WARNINGS) $(CFLAGS) \
		$(LDFLAGS) -o $@ $(SOURCES) -lm

# ptictl carries this program inside it. It needs no 32-bit libc. But elf.h can
# include a header that Debian keeps in the 64-bit folder.
$(O)/gtod32: bench/gtod32.c $(HEADERS) Makefile
	$(CC) $(WARNINGS) -O2 -m32 -ffreestanding -nostdlib -static -no-pie -fno-pie \
		-fno-stack-protector -idirafter /usr/include/$(shell $(CC) -print-multiarch) \
		-s -o $@ $<

install: $(O)/ptictl
	install -D $< $(DESTDIR)$(prefix)/bin/ptictl
	install -D -m 644 ptictl.8 $(DESTDIR)$(prefix)/share/man/man8/ptictl.8

clean:
	rm -f $(O)/ptictl $(O)/gtod32

.PHONY: install clean
