# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Turn patches/ and the series' own files into commits on a base, and back.
#
# A file in patches/ holds a commit message, a "---" line, one "Adds: PATH" line
# for each file that the patch adds, and a diff against files that are there already.
#
# The repository has an added file as it is after the last patch. The patch that adds
# it gets that version, with the hunks of all later patches taken back.

. "$(dirname "${BASH_SOURCE[0]}")/source.sh"

# An added file has the path that it has in the kernel, except for Kconfig. The
# repository's MAINTAINERS is one entry, which goes into the kernel's list.
kconfig_in_kernel=arch/x86/mm/pti/Kconfig

# kernel_path FILE
kernel_path()
{
	echo "${1/#Kconfig/$kconfig_in_kernel}"
}

# plain_text FILE: print it without the marks and blanks that editors leave.
plain_text()
{
	sed '1s/^\xef\xbb\xbf//; s/\r$//; s/\r/\n/g' "$1" | git stripspace | grep '' ||
		die "$1 is empty."
}

# patch_names ROOT
patch_names()
{
	plain_text "$1/patches/series" | sed -E 's/[[:space:]]*(#.*)?$//; /^$/d'
}

# added_files PATCH
added_files()
{
	sed -n '/^diff --git/q; /^---$/,$s/^Adds: *//p' "$1"
}

# Print every file of the series in ROOT, after checking that it exists.
series_files()
{
	local root=$1 name file

	echo patches/series
	patch_names "$root" | while read -r name; do
		[[ -f $root/patches/$name ]] ||
			die "patches/series lists $name, which does not exist."
		grep -qx -e --- "$root/patches/$name" ||
			die "patches/$name has no '---' line after its message, or has CRLF line ends."
		echo "patches/$name"
		added_files "$root/patches/$name" | while read -r file; do
			[[ -f $root/$file ]] || die "patches/$name adds $file, which does not exist."
			echo "$file"
		done
	done
}

# Print the kernel's MAINTAINERS with the entry in file $1 at its sorted place.
insert_maintainers_entry()
{
	ENTRY=$(cat "$1") awk '
		!done && previous == "" && substr($0, 1, 4) == substr(ENVIRON["ENTRY"], 1, 4) &&
		$0 > ENVIRON["ENTRY"] { print ENVIRON["ENTRY"] "\n"; done = 1 }
		{ print; previous = $0 }
		END { exit !done }' ||
		die "the kernel's MAINTAINERS has no place for '$(head -n1 "$1")'."
}

# index_entry BASE FILE: store an added file, and print its line for git's index.
index_entry()
{
	local file=$2 mode=100644 blob

	if [[ $file == MAINTAINERS ]]; then
		store_git show "$1:$file" | insert_maintainers_entry "$file" >"$tmp/maintainers"
		file=$tmp/maintainers
	fi
	[[ ! -x $file ]] || mode=100755
	blob=$(store_git hash-object -w --stdin <"$file")
	printf '%s %s\t%s\n' "$mode" "$blob" "$(kernel_path "$2")"
}

# first_versions BASE: print a git tree with each added file as its patch adds it.
first_versions()
(
	local name file only=()

	# shellcheck disable=SC2030,SC2031 # Meant for this subshell alone.
	local -x GIT_INDEX_FILE=$tmp/added-index
	store_git read-tree --empty
	for name in $(patch_names .); do
		added_files "patches/$name"
	done >"$tmp/added"
	while read -r file; do
		index_entry "$1" "$file"
		only+=("--include=$(kernel_path "$file")")
	done <"$tmp/added" >"$tmp/entries"
	store_git update-index --index-info <"$tmp/entries"

	for name in $(patch_names . | tac); do
		store_git apply --cached --reverse --allow-empty --whitespace=nowarn \
			"${only[@]}" --exclude='*' "patches/$name" 2>"$tmp/why" ||
			die "a file was edited where patches/$name changes it:" \
			    "$(sed 's/^error: /  /' "$tmp/why")" \
			    "Run 'make refresh', which puts the edit into the right patch."
	done
	store_git write-tree
)

# series_commit BASE [ROOT]: print the last commit of the series on top of BASE.
series_commit()
(
	local commit=$1 root=${2:-$top} ref name patch file version first

	cd "$root" || exit
	series_files . >"$tmp/inputs"
	ref=refs/series/$({
		echo "$commit"
		xargs -d'\n' sha256sum <"$tmp/inputs"
		xargs -d'\n' stat -c %A <"$tmp/inputs" | cut -c4
		cat "$top/scripts/series.sh"
	} | digest)
	store_git rev-parse -q --verify "$ref" && return

	first=$(first_versions "$commit")
	version=$(store_git log -1 --format=%s "$commit")
	# shellcheck disable=SC2031 # Meant for this subshell alone.
	local -x GIT_INDEX_FILE=$tmp/series-index
	store_git read-tree "$commit"
	for name in $(patch_names .); do
		patch=patches/$name
		store_git apply --cached --allow-empty --whitespace=nowarn "$patch" 2>"$tmp/why" ||
			die "$patch does not apply to $version:" "$(sed 's/^error: /  /' "$tmp/why")" \
			    "Use a pristine tree of another 6.12.y, or correct that hunk."
		added_files "$patch" | while read -r file; do
			store_git ls-tree "$first" -- "$(kernel_path "$file")"
		done >"$tmp/entries"
		store_git update-index --index-info <"$tmp/entries"
		commit=$(sed '/^---$/,$d' "$patch" |
			 store_git commit-tree -p "$commit" "$(store_git write-tree)")
	done
	store_git update-ref "$ref" "$commit"
	echo "$commit"
)

# write_patch COMMIT ROOT: write a commit of the current repository to ROOT as a
# patch, and the files that it adds as they are in HEAD. Print the patch's name.
write_patch()
{
	local commit=$1 root=$2 name path file mode hooks=()

	name=$(git log -1 --format=%f "$commit" | tr '[:upper:]' '[:lower:]').patch
	{
		git log -1 --format=%B "$commit" | git stripspace
		echo ---
		while read -r change path; do
			file=${path/#$kconfig_in_kernel/Kconfig}
			mode=$(git ls-tree --format='%(objectmode)' HEAD -- "$path")
			if [[ $path == MAINTAINERS && ! -e $root/$file ]]; then
				git diff-tree -p -U0 "$commit^" HEAD -- "$path" |
					sed -n '/^@@/,$s/^+\(.\)/\1/p' >"$root/$file"
			elif [[ $change == A && $mode ]]; then
				git show "HEAD:$path" | install -D -m "${mode:3}" /dev/stdin "$root/$file"
			else
				hooks+=("$path")
				continue
			fi
			echo "Adds: $file"
		done < <(git diff-tree -r --name-status --no-commit-id "$commit")
		if ((${#hooks[@]})); then
			echo
			git diff-tree -p --no-commit-id "$commit" -- "${hooks[@]}" | sed '/^index /d'
		fi
	} >"$root/patches/$name"
	echo "$name"
}
