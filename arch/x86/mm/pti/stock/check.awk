# SPDX-License-Identifier: GPL-2.0
#
# Read "watched", and compare the source with "reviewed". check.sh runs this.

BEGIN {
	reviewed = here "/reviewed"
	while ((getline line <reviewed) > 0)
		known[line] = 1
	close(reviewed)
	for (i = 1; i < 256; i++)
		ord[sprintf("%c", i)] = i
}

# Put the lines of @file in code[], without comments, and return their number.
function read_code(file,	n, line, kept, at, in_comment) {
	while ((getline line <file) > 0) {
		for (kept = ""; line != ""; line = substr(line, at + 2)) {
			at = index(line, in_comment ? "*/" : "/*")
			if (!in_comment)
				kept = kept (at ? substr(line, 1, at - 1) : line)
			if (!at)
				break
			in_comment = !in_comment
		}
		sub(/\/\/.*/, "", kept)
		sub(/[ \t]+$/, "", kept)
		code[++n] = kept
	}
	close(file)
	return n
}

# If @line starts a definition of @name, a pattern for the line that ends it.
function end_of(name, line) {
	if (line ~ "^SYM_[A-Z_]*START[A-Z_]*[(]" name "[)]")
		return "^SYM_[A-Z]*_END[(]" name "[)]"
	if (line ~ "^[.]macro[ \t]+" name "([ \t]|$)")
		return "^[.]endm"
	if (line ~ "^#define[ \t]+" name "[ \t(]")
		return "[^\\\\]$"
	if (line ~ "^([A-Za-z_].*[ *])?" name "[(]" && line !~ /;$/)
		return "^}"
	return ""
}

# A checksum of the definitions of @name in code[], but for their blanks.
function checksum(name, lines,	i, j, end, text, sum) {
	for (i = 1; i <= lines; i++) {
		if (end == "")
			end = end_of(name, code[i])
		if (end != "")
			text = text code[i]
		if (end != "" && code[i] ~ end)
			end = ""
	}
	gsub(/[ \t]/, "", text)
	for (j = 1; j <= length(text); j++)
		sum = (sum * 257 + ord[substr(text, j, 1)]) % 2147483647
	return text == "" ? "" : sprintf("%08x", sum)
}

function fail(problem) {
	if (reason != "")
		printf "%s", reason >"/dev/stderr"
	reason = ""
	print "error: " problem >"/dev/stderr"
	failed = 1
}

function compare(state, problem) {
	if (state in known)
		return
	if (accept)
		print state >>reviewed
	else
		fail(problem)
}

function check_code(file,	lines, i, sum) {
	lines = read_code(file)
	for (i = 3; i <= NF; i++) {
		sum = checksum($i, lines)
		if (sum == "")
			fail(file ": " $i " is gone, so " here "/watched needs an edit")
		else
			compare(file " " $i " " sum, file ": " $i " has changed")
	}
}

# The series' own files are left out, and so is code that runs before the kernel.
function check_uses(name, pattern,	search, file, found, lines, i, uses) {
	search = "grep -rlE --include='*.[chS]' --exclude='pti_*' --exclude-dir=pti" \
		 " --exclude-dir=boot --exclude-dir=generated -e '" pattern "'"
	for (i = 4; i <= NF; i++)
		search = search " " $i
	search = search " | sort"

	while ((search | getline file) > 0) {
		found++
		lines = read_code(file)
		uses = 0
		for (i = 1; i <= lines; i++)
			uses += code[i] ~ pattern
		if (uses)
			compare(file " " name " " uses,
				file ": the number of lines that match " pattern " is now " uses)
	}
	close(search)
	if (!found)
		fail("no file has " pattern ", so " here "/watched needs an edit")
}

NF == 0		{ reason = "" }
/^#/		{ reason = reason "Lean PTI:" substr($0, 2) "\n" }
$1 == "code"	{ check_code($2) }
$1 == "uses"	{ check_uses($2, $3) }

END {
	if (failed && !accept)
		print "Review each as Documentation/arch/x86/lean-pti/security.rst says, then run\n" \
		      "  " tree "/" here "/check.sh --accept " tree >"/dev/stderr"
	exit failed
}
