# SPDX-License-Identifier: GPL-2.0
#
# Read "readelf -rW" of an object that has templates for the alias area, and fail
# if its code refers to anything outside. In a copy, a relative reference would
# miss its target, and an absolute one would show user mode where the kernel is.
#
# An alternative may refer back to the code that it is for. That is settled by
# the time of the copy.

/^Relocation section/ {
	code = /\.rela\.entry\.text/
	alternative = /\.rela\.altinstr_replacement/
}

$3 ~ /^R_X86_64_/ && (code || alternative) {
	if (alternative && $3 ~ /_(PC|PLT)32$/ && $5 == ".entry.text")
		next
	print object ": a template for the alias area refers to " $5 >"/dev/stderr"
	failed = 1
}

END {
	exit failed
}
