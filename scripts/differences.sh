# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Write commits on another base as the files that hunks.sh describes.

. "$(dirname "${BASH_SOURCE[0]}")/series.sh"

# fits COMMIT-INDEX HUNK: whether the commit has made that change. If so, apply it.
fits()
{
	GIT_INDEX_FILE=$1 git apply --cached --check --reverse "$2" 2>/dev/null &&
		git apply --cached --whitespace=nowarn "$2" 2>/dev/null
}

# differences PATCH COMMIT FIRST-VERSIONS: print what turns PATCH into COMMIT.
differences()
(
	local patch=$1 commit=$2 after hunk

	# shellcheck disable=SC2030,SC2031 # Meant for this subshell alone.
	local -x GIT_INDEX_FILE=$tmp/differences-index
	git log -1 --format=%B "$commit" | git stripspace >"$tmp/message"
	message_of "$patch" | cmp -s - "$tmp/message" || cat "$tmp/message"
	echo ---

	{ git diff-tree -r --name-only --no-commit-id "$commit"; changed_paths "$patch"; } >"$tmp/paths"
	GIT_INDEX_FILE=$tmp/index-after read_paths "$commit" .git <"$tmp/paths"
	after=$(GIT_INDEX_FILE=$tmp/index-after git write-tree)
	read_paths "$commit^" .git <"$tmp/paths"
	added_entries "$patch" "$3" | git update-index --index-info
	cp "$GIT_INDEX_FILE" "$tmp/index-before"
	if git apply --cached --allow-empty --whitespace=nowarn "$patch" 2>/dev/null &&
	   [[ $(git write-tree) == "$after" ]]; then
		return
	fi

	cp "$tmp/index-before" "$GIT_INDEX_FILE"
	for hunk in $(split_hunks "$patch"); do
		fits "$tmp/index-after" "$hunk" || drop_line "$hunk"
	done
	echo
	git diff-tree -p "$(git write-tree)" "$after" | sed '/^index /d'
)

# write_differences BASE-COMMIT ROOT: make ROOT a copy of the repository's series, in
# which $BASE has what the current repository's commits differ in.
write_differences()
{
	local root=$2 out=$2/bases/$BASE commit name first hunk
	local -A commits=()

	series_files "$top" | grep -v "^bases/$BASE/" |
		env -C "$top" xargs -d'\n' cp -p --parents -t "$root"
	mkdir -p "$out/patches"
	cp "$top/bases/$BASE/reviewed" "$out"
	if git cat-file -e "HEAD:$reviewed_in_kernel" 2>/dev/null; then
		git show "HEAD:$reviewed_in_kernel" >"$out/reviewed"
	fi
	first=$(cd "$root" && patches_on "$BASE" "$tmp/before" && first_versions "$1")

	for commit in $(git rev-list "$1..HEAD"); do
		name=$(patch_name "$commit")
		[[ -e $root/patches/$name ]] ||
			die "patches/series has no '$(git log -1 --format=%s "$commit")'. Nothing was saved." \
			    "A patch has the same subject on every base. Add or rename it on $default_base."
		commits[$name]=$commit
	done
	for name in $(patch_names "$root"); do
		if [[ ${commits[$name]:-} ]]; then
			differences "$tmp/before/$name" "${commits[$name]}" "$first"
		else
			echo ---
			for hunk in $(split_hunks "$tmp/before/$name"); do
				drop_line "$hunk"
			done
		fi >"$tmp/differences"
		[[ $(<"$tmp/differences") == --- ]] || mv "$tmp/differences" "$out/patches/$name"
	done
}
