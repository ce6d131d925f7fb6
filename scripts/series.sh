# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Turn patches/ and the series' own files into commits on a base, and back.
#
# A file in patches/ holds a commit message, a "---" line, one "Adds: PATH" line
# for each file that the patch takes whole from the repository, and a diff
# against files that the kernel already has.

. "$(dirname "${BASH_SOURCE[0]}")/source.sh"

# An added file has the path that it has in the kernel, except for Kconfig. The
# repository's MAINTAINERS is one entry, which goes into the kernel's list.
kconfig_in_kernel=arch/x86/mm/pti/Kconfig

# patch_names ROOT
patch_names()
{
	sed -E 's/\r$//; s/[[:space:]]*(#.*)?$//; /^$/d' "$1/patches/series"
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

# index_entry ROOT FILE: store an added file, and print its line for git's index.
index_entry()
{
	local file=$1/$2 path=$2 mode=100644 blob

	case $path in
	Kconfig)
		path=$kconfig_in_kernel ;;
	MAINTAINERS)
		store_git show :MAINTAINERS | insert_maintainers_entry "$file" >"$tmp/maintainers"
		file=$tmp/maintainers ;;
	esac
	[[ ! -x $file ]] || mode=100755
	blob=$(store_git hash-object -w --stdin <"$file")
	printf '%s %s\t%s\n' "$mode" "$blob" "$path"
}

# series_commit BASE [ROOT]: print the last commit of the series on top of BASE.
series_commit()
(
	local commit=$1 root=${2:-$top} ref name patch file version

	cd "$root" || exit
	series_files . >"$tmp/inputs"
	ref=refs/series/$({
		echo "$commit"
		xargs -d'\n' sha256sum <"$tmp/inputs"
		xargs -d'\n' stat -c %A <"$tmp/inputs" | cut -c4
		cat "$top/scripts/series.sh"
	} | digest)
	store_git rev-parse -q --verify "$ref" && return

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
			index_entry . "$file"
		done >"$tmp/entries"
		store_git update-index --index-info <"$tmp/entries"
		commit=$(sed '/^---$/,$d' "$patch" |
			 store_git commit-tree -p "$commit" "$(store_git write-tree)")
	done
	store_git update-ref "$ref" "$commit"
	echo "$commit"
)

# write_patch COMMIT ROOT: write a commit of the current repository to ROOT as a
# patch and its added files, and print the patch's name.
write_patch()
{
	local commit=$1 root=$2 name path file hooks=()

	name=$(git log -1 --format=%f "$commit" | tr '[:upper:]' '[:lower:]').patch
	{
		git log -1 --format=%B "$commit" | git stripspace
		echo ---
		while read -r _ mode _ _ change path; do
			file=${path/#$kconfig_in_kernel/Kconfig}
			if [[ $path == MAINTAINERS ]]; then
				git diff-tree -U0 "$commit" -- "$path" |
					sed -n '/^@@/,$s/^+\(.\)/\1/p' >"$root/$file"
			elif [[ $change == A ]]; then
				git show "$commit:$path" |
					install -D -m "${mode:3}" /dev/stdin "$root/$file"
			elif [[ -e $root/$file ]]; then
				die "'$(git log -1 --format=%s "$commit")' changes $path," \
				    "which an earlier patch adds. Move the change into that patch."
			else
				hooks+=("$path")
				continue
			fi
			echo "Adds: $file"
		done < <(git diff-tree -r --no-commit-id "$commit")
		if ((${#hooks[@]})); then
			echo
			git diff-tree -p --no-commit-id "$commit" -- "${hooks[@]}" | sed '/^index /d'
		fi
	} >"$root/patches/$name"
	echo "$name"
}
