# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The kernel source. Whatever form it comes in, it becomes one commit, the
# base, in a git store in the cache. Work trees borrow the store's objects.

. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

store=$cache/linux.git

# A fixed identity and date make a commit's id depend on its content alone.
export GIT_{AUTHOR,COMMITTER}_NAME="Lean PTI"
export GIT_{AUTHOR,COMMITTER}_EMAIL=lean-pti@project.invalid
export GIT_{AUTHOR,COMMITTER}_DATE=2026-01-01T00:00:00Z

store_git()
{
	git --git-dir="$store" -c gc.auto=0 -c core.compression=1 "$@"
}

check_source()
{
	local version

	version=$(source_version "$1")
	[[ $version == "$BASE".* ]] || die "$2 is Linux $version, and not $BASE.y."
	[[ ! -e $1/arch/x86/mm/pti/Kconfig ]] ||
		die "$2 already has the series. Point LINUX_SRC= at a pristine tree."
}

# fetch_source [--update]: print the file that bases/$BASE/source names.
# shellcheck disable=SC2120 # scripts/update gives the option.
fetch_source()
{
	local words dir

	read -r -a words < <(tr '\r' '\n' <"$top/bases/$BASE/source" | grep '^ *[a-z]') ||
		die "bases/$BASE/source names no package."
	dir=$("$top/scripts/fetch" "$@" "${words[@]}")
	find "$dir" -name '*.deb' -o -name '*.orig.tar.?z'
}

# import_tree DIR NAME INDEX: store DIR without its build output; print the commit.
import_tree()
(
	local blob

	check_source "$1" "$2"
	cd "$1" || exit
	local -x GIT_INDEX_FILE=$3 GIT_WORK_TREE=.

	# Debian's .gitignore ends by ignoring all of the top level. Undo that.
	store_git ls-files -z --cached --others --exclude-per-directory=.gitignore \
		--exclude='!/'{'[A-Za-z]*/',.gitignore,COPYING,CREDITS,Kbuild,Kconfig} \
		--exclude='!/'{MAINTAINERS,Makefile,README} >"$tmp/files"
	# A threshold of one byte streams all files into a single pack.
	store_git -c core.bigFileThreshold=1 update-index --add --remove -z --stdin <"$tmp/files"
	if [[ -f .gitignore ]]; then
		blob=$(grep -vxF '/*' .gitignore | store_git hash-object -w --stdin)
		store_git update-index --cacheinfo "100644,$blob,.gitignore"
	fi
	store_git commit-tree -m "Linux $(kernel_version <Makefile)" "$(store_git write-tree)"
)

# import_archive KEY FILE: the same for a tarball or Debian's package, once for each KEY.
import_archive()
{
	local ref=refs/archives/$1 file=$2 tarball=$2 commit roots

	store_git rev-parse -q --verify "$ref" && return
	say "Unpacking $(basename "$file")"
	mkdir "$tmp/source"
	if [[ $file == *.deb ]]; then
		dpkg-deb -x "$file" "$tmp/deb"
		tarball=$(echo "$tmp"/deb/usr/src/linux-source-*.tar.*)
	fi
	XZ_OPT=-T0 tar -C "$tmp/source" --no-same-owner --force-local -xf "$tarball" 2>/dev/null ||
		die "cannot unpack $file. LINUX_SRC= takes a whole tarball, or a tree."
	roots=("$tmp"/source/*)
	((${#roots[@]} == 1)) || roots=("$tmp/source")
	say "Storing it in $store"
	commit=$(import_tree "${roots[0]}" "$file" "$tmp/import-index")
	store_git update-ref "$ref" "$commit"
	echo "$commit"
}

# Print the base commit for LINUX_SRC, or for Debian's source without it.
base_commit()
(
	local src=${LINUX_SRC:-} index

	lock store
	[[ -d $store/refs ]] || git init -q --bare "$store"
	if [[ ! $src ]]; then
		src=$(fetch_source)
		import_archive "$(basename "$(dirname "$src")")" "$src"
	elif [[ -d $src ]]; then
		index=$store/index-$(realpath "$src" | digest)
		[[ -e $index ]] || say "Reading $src"
		rm -f "$index.lock"
		import_tree "$src" "$src" "$index"
	else
		import_archive "$(digest <"$src")" "$src"
	fi
)

# new_tree DIR COMMIT: check COMMIT out in DIR, all of it or nothing.
new_tree()
{
	say "Creating $1"
	git init -q -b lean-pti "$tmp/tree"
	echo "$store/objects" >"$tmp/tree/.git/objects/info/alternates"
	git -C "$tmp/tree" config gc.auto 0
	git -C "$tmp/tree" -c checkout.workers=0 reset -q --hard "$2"
	git -C "$tmp/tree" update-ref refs/saved "$2"
	mkdir -p "$(dirname "$1")"
	mv -T "$tmp/tree" "$1"
}

# content_id DIR: print the id of what a tree holds now, edits and new files included.
content_id()
{
	cp -p "$1/.git/index" "$tmp/content-index"
	GIT_INDEX_FILE=$tmp/content-index git -C "$1" add -A
	GIT_INDEX_FILE=$tmp/content-index git -C "$1" write-tree
}
