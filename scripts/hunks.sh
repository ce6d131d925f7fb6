# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A patch on another base. bases/NAME/patches/ has a file for each patch that differs from
# its form on the base before. That file holds a new commit message or none, a "---" line,
# a "Drops: PATH HASH" line for each hunk to leave out, and the hunks to apply after the rest.

. "$(dirname "${BASH_SOURCE[0]}")/source.sh"

message_of()
{
	sed '/^---$/,$d' "$1"
}

# split_hunks PATCH: print the names of new files, each with one hunk and its header.
split_hunks()
{
	DIR=$(mktemp -d "$tmp/hunks-XXXXXX") awk '
		/^diff --git / { header = ""; in_header = 1 }
		/^@@ / && header {
			close(out); in_header = 0; print out = ENVIRON["DIR"] "/" ++n
			printf "%s", header >out
		}
		in_header { header = header $0 "\n"; next }
		out { print >out }' "$1"
}

# drop_line HUNK: the line that leaves a hunk out. It does not depend on line numbers.
drop_line()
{
	echo "Drops: $(sed -n '1s|.* b/||p' "$1") $(grep -v '^@@ ' "$1" | digest | cut -c-8)"
}

# with_differences PATCH FILE: print PATCH as FILE changes it. FILE's "Drops:" lines that
# match no hunk are added to $tmp/stale.
with_differences()
{
	local hunk

	grep -qx -e --- "$2" || die "$2 has no '---' line, or has CRLF line ends."
	message_of "$2" >"$tmp/message"
	[[ -s $tmp/message ]] || message_of "$1" >"$tmp/message"
	cat "$tmp/message"
	sed -n '/^diff --git/q; /^---$/,$p' "$1"
	: >"$tmp/drops"
	for hunk in $(split_hunks "$1"); do
		drop_line "$hunk" | tee -a "$tmp/drops" | grep -qxFf "$2" || cat "$hunk"
	done
	sed -n '/^diff --git/,$p' "$2"
	grep '^Drops: ' "$2" | grep -vxFf "$tmp/drops" | sed "s|^|  $2: |" >>"$tmp/stale" || :
}

# patches_on NAME FOLDER: write each patch of the current folder's series to FOLDER, in
# its form on the base NAME. Hunks that are to be dropped and are gone are in $tmp/stale.
patches_on()
{
	local names name file

	names=$(lineage "$1")
	rm -rf "$2"
	cp -r patches "$2"
	: >"$tmp/stale"
	for name in $names; do
		for file in "bases/$name"/patches/*.patch; do
			[[ -e $file ]] || continue
			if [[ -e $2/${file##*/} ]]; then
				with_differences "$2/${file##*/}" "$file" >"$tmp/patch"
				mv "$tmp/patch" "$2/${file##*/}"
			else
				echo "  $file: the series has no such patch" >>"$tmp/stale"
			fi
		done
	done
}

# A patch that has nothing left to do is not a part of that base's series.
is_omitted()
{
	! grep -qE '^(Adds:|diff --git) ' "$1"
}
