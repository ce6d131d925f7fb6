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

. "$(dirname "${BASH_SOURCE[0]}")/hunks.sh"

# An added file has the path that it has in the kernel, except for these two. The
# repository's MAINTAINERS is one entry, which goes into the kernel's list.
kconfig_in_kernel=arch/x86/mm/pti/Kconfig
reviewed_in_kernel=arch/x86/mm/pti/stock/reviewed

# kernel_path FILE
kernel_path()
{
	case $1 in
	Kconfig)		echo "$kconfig_in_kernel" ;;
	bases/*/reviewed)	echo "$reviewed_in_kernel" ;;
	*)			echo "$1" ;;
	esac
}

# repository_path PATH
repository_path()
{
	case $1 in
	"$kconfig_in_kernel")	echo Kconfig ;;
	"$reviewed_in_kernel")	echo "bases/$BASE/reviewed" ;;
	*)			echo "$1" ;;
	esac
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
	sed -n '/^diff --git/q; /^---$/,$s/^Adds: *//p' "$1" | sed "s|^bases/[*]/|bases/$BASE/|"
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
	for name in $(lineage "$BASE"); do
		[[ ! -d $root/bases/$name/patches ]] ||
			env -C "$root" find "bases/$name/patches" -name '*.patch' | sort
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
			    "Run 'make refresh' on $default_base, which puts the edit into the right patch."
	done
	store_git write-tree
)

# added_entries PATCH FIRST-VERSIONS: print index lines for the files that PATCH adds.
added_entries()
{
	local file

	added_files "$1" | while read -r file; do
		store_git ls-tree "$2" -- "$(kernel_path "$file")"
	done
}

# read_paths COMMIT [GIT-DIR]: make the index hold just the paths on standard input, which is
# far quicker to work with than all of the kernel.
read_paths()
{
	store_git read-tree --empty
	sort -u | xargs -rd'\n' git --git-dir="${2:-$store}" ls-tree -r "$1" -- |
		store_git update-index --index-info
}

# changed_paths PATCH...
changed_paths()
{
	sed -n 's|^diff --git .* b/||p' "$@"
}

# import_patch PATCH TREE-BEFORE REF: print the index's changes for "git fast-import".
import_patch()
{
	message_of "$1" >"$tmp/message"
	printf 'commit %s\ncommitter %s <%s> %s +0000\ndata %s\n' "$3" "$GIT_AUTHOR_NAME" \
		"$GIT_AUTHOR_EMAIL" "$(date -d "$GIT_AUTHOR_DATE" +%s)" "$(wc -c <"$tmp/message")"
	cat "$tmp/message"
	store_git diff-index --cached "$2" |
		sed -E 's/^:[0-7]+ 0+ .* D\t/D /; s/^:[0-7]+ ([0-7]+) \w+ (\w+) .\t/M \1 \2 /'
}

# series_commit BASE [ROOT]: print the last commit of the series on top of BASE.
series_commit()
(
	local commit=$1 root=${2:-$top} ref name patch version first advice before

	cd "$root" || exit
	series_files . >"$tmp/inputs"
	ref=refs/series/$({
		echo "$commit"
		xargs -d'\n' sha256sum <"$tmp/inputs"
		xargs -d'\n' stat -c %A <"$tmp/inputs" | cut -c4
		cat "$top"/scripts/{hunks,series}.sh
	} | digest)
	store_git rev-parse -q --verify "$ref" && return

	advice="Use a pristine tree of another $BASE.y, or correct that hunk."
	[[ $BASE == "$default_base" ]] || advice="Use another $BASE.y, or run '$make port'."
	patches_on "$BASE" "$tmp/patches"
	[[ ! -s $tmp/stale ]] ||
		die "the series has changed where another base differs from it:" "$(<"$tmp/stale")" \
		    "Run 'make port BASE=NAME' for each base named there, the oldest first."
	first=$(first_versions "$commit")
	version=$(store_git log -1 --format=%s "$commit")
	# shellcheck disable=SC2031 # Meant for this subshell alone.
	local -x GIT_INDEX_FILE=$tmp/series-index
	changed_paths "$tmp"/patches/*.patch | read_paths "$commit"
	printf 'reset %s\nfrom %s\n' "$ref" "$commit" >"$tmp/import"
	for name in $(patch_names .); do
		patch=$tmp/patches/$name
		is_omitted "$patch" && continue
		before=$(store_git write-tree)
		added_entries "$patch" "$first" >"$tmp/entries"
		store_git update-index --index-info <"$tmp/entries"
		store_git apply --cached --allow-empty --whitespace=nowarn "$patch" 2>"$tmp/why" ||
			die "patches/$name does not apply to $version:" \
			    "$(sed 's/^error: /  /' "$tmp/why")" "$advice"
		import_patch "$patch" "$before" "$ref" >>"$tmp/import"
	done
	store_git -c fastimport.unpackLimit=100000 fast-import --quiet <"$tmp/import"
	store_git rev-parse "$ref"
)

# patch_name COMMIT
patch_name()
{
	echo "$(git log -1 --format=%f "$1" | tr '[:upper:]' '[:lower:]').patch"
}

# write_patch COMMIT ROOT: write a commit of the current repository to ROOT as a
# patch, and the files that it adds as they are in HEAD. Print the patch's name.
write_patch()
{
	local commit=$1 root=$2 name path file mode hooks=()

	name=$(patch_name "$commit")
	{
		git log -1 --format=%B "$commit" | git stripspace
		echo ---
		while read -r change path; do
			file=$(repository_path "$path")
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
			echo "Adds: ${file/#"bases/$BASE"/bases/*}"
		done < <(git diff-tree -r --name-status --no-commit-id "$commit")
		if ((${#hooks[@]})); then
			echo
			git diff-tree -p --no-commit-id "$commit" -- "${hooks[@]}" | sed '/^index /d'
		fi
	} >"$root/patches/$name"
	echo "$name"
}
