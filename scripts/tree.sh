# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The work tree: the base with one commit for each patch. It is in the cache,
# where Kbuild can cope with the path, and build/linux points to it.
#
# refs/saved is the series as the repository last had it. Whatever differs from
# that, committed or not, is an unsaved edit, and nothing here may lose one.

. "$(dirname "${BASH_SOURCE[0]}")/series.sh"

work=$cache/work/$(echo "$top" | digest)
[[ $BASE == "$default_base" ]] || work+=-$BASE
tree=$work/linux

# Whatever changes the work tree or builds in it calls this first.
lock_tree()
{
	lock "work-$(basename "$work")"
}

# has_unsaved_edits TREE
has_unsaved_edits()
{
	[[ $(git -C "$1" rev-parse HEAD) != $(git -C "$1" rev-parse refs/saved) ||
	   $(git -C "$1" status --porcelain) ]]
}

# is_disposable DIR: whether a work folder holds no edits, stashed or not.
is_disposable()
{
	[[ ! -d $1/linux ]] || { ! has_unsaved_edits "$1/linux" && [[ ! $(git -C "$1/linux" stash list) ]]; }
}

# Each work folder takes gigabytes: drop those whose checkout is gone.
prune_work()
{
	local link

	for link in "$cache"/work/*/checkout; do
		if [[ -L $link && ! -e $link ]] && is_disposable "${link%/*}"; then
			rm -rf "${link%/*}"
		fi
	done
}

# side_tree NAME CONTENT-ID: make $work/NAME hold that, and lock it. Builds that must
# not disturb the work tree use these. Only the files that differ are rewritten.
side_tree()
{
	local dir=$work/$1

	lock "$1-$(basename "$work")"
	[[ -d $dir ]] || new_tree "$dir" "$(git -C "$tree" rev-parse refs/saved)"
	printf '%s\n' "$store/objects" "$tree/.git/objects" >"$dir/.git/objects/info/alternates"
	git -C "$dir" read-tree --reset -u "$2"
}

tree_base()
{
	git -C "$tree" rev-list --max-parents=0 refs/saved
}

# open_tree COMMIT: create the work tree with that commit, unless it exists.
open_tree()
{
	if [[ ! -d $tree ]]; then
		prune_work
		new_tree "$tree" "$1"
		ln -sfn "$top" "$work/checkout"
	fi
	ln -sfn "$tree" "$build/linux"
}

# sync_tree BASE [ROOT]: bring the work tree up to date with the repository. Git
# rewrites only the files that differ, so Kbuild recompiles only those.
sync_tree()
{
	local series

	series=$(series_commit "$@")
	open_tree "$series"
	[[ $(git -C "$tree" rev-parse refs/saved) != "$series" ]] || return 0

	# An interrupted run may have stopped between the two steps at the end.
	if [[ $(git -C "$tree" rev-parse HEAD) != "$series" ]]; then
		[[ $(git -C "$tree" rev-parse HEAD) == $(git -C "$tree" rev-parse refs/saved) ]] ||
			die "the repository changed, and $linux has unsaved commits. Nothing was touched." \
			    "Undo the repository's change (git stash), run '$make refresh', and redo it."
		git -C "$tree" checkout -q -B lean-pti "$series" 2>"$tmp/why" ||
			die "these files changed both in the repository and in $linux:" \
			    "$(grep $'^\t' "$tmp/why" || cat "$tmp/why")" \
			    "Nothing was touched. To merge the edits, run:" \
			    "  git -C $linux stash -u && $make tree && git -C $linux stash pop"
	fi
	git -C "$tree" update-ref refs/saved "$series"
}
