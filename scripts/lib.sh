# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What every host script needs: paths, errors, locks and progress.
# Standard output carries a script's result; everything else goes to stderr.

set -euo pipefail
shopt -s inherit_errexit

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache=$(realpath -m "${LEAN_PTI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lean-pti}")

# Keep the caller's make variables and git settings away from Kbuild and git.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES KBUILD_OUTPUT KCONFIG_CONFIG ARCH
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 LC_ALL=C

say()
{
	printf '%s\n' "$@" >&2
}

die()
{
	say "error: $1" "${@:2}"
	exit 1
}

# A short hash of standard input, for cache keys.
digest()
{
	sha256sum | cut -c-16
}

# lock NAME: hold a lock on part of the cache until this shell exits.
lock()
{
	local fd

	exec {fd}>"$cache/locks/$1"
	flock -n "$fd" && return
	say "Waiting for another step or run that is using $1"
	flock "$fd"
}

# publish FILE... FOLDER: put files there. Another run that is reading one of them
# sees the old or the new one, whole.
publish()
{
	local folder=${!#} file

	mkdir -p "$folder"
	for file in "${@:1:$#-1}"; do
		cmp -s "$file" "$folder/${file##*/}" && continue
		cp -p "$file" "$folder/.new-$$"
		mv "$folder/.new-$$" "$folder/${file##*/}"
	done
}

# step TITLE LOG COMMAND...: run a long command with its output in LOG, show a
# line of it now and then, and name the log if the command fails.
step()
{
	local title=$1 log=$2 start=$SECONDS status=0 fd

	say "$title"
	mkdir -p "$(dirname "$log")"
	# The reporter ends when its pipe closes, however this script ends.
	exec {fd}> >(
		until read -r -t 20 || (($? <= 128)); do
			say "  [$((SECONDS - start)) s] $(tail -n1 "$log" | cut -c-64)"
		done >/dev/null
	)
	"${@:3}" >"$log" 2>&1 {fd}>&- || status=$?
	exec {fd}>&-
	((status)) || return 0
	tail -n 20 "$log" >&2
	die "$title failed; the whole log is $log"
}

# debian_mirrors SUITE: the addresses that may have it, going by the machine's apt sources.
debian_mirrors()
{
	# shellcheck disable=SC2016 # The $(...) fields are apt's.
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Created-By: Packages' |
		sed -nE 's,/? (bookworm|trixie|(old)*stable)(-security)? main$,\3,p' |
		if [[ $1 == *-security ]]; then
			sed 's/\(-security\)*$/-security/'
		else
			sed '/-security$/d'
		fi | sort -u
}

. "$top/scripts/base.sh"

# Where this base's results go, and the words that messages use for it
build=$top/build make=make
[[ $BASE == "$default_base" ]] || build+=/$BASE make+=" BASE=$BASE"
# shellcheck disable=SC2034 # The scripts use it.
linux=${build#"$top"/}/linux

[[ $cache != *[[:space:]:]* ]] ||
	die "Kbuild cannot work in '$cache', whose name has a space or a colon." \
	    "Set LEAN_PTI_CACHE to another folder."
if ! mkdir -p "$cache/locks" "$cache/tmp" 2>/dev/null || [[ ! -w $cache ]]; then
	die "cannot write to the cache, $cache. Set LEAN_PTI_CACHE to another folder."
fi
mkdir -p "$build"

# Scratch space, on the cache's file system so that a rename publishes a result.
tmp=$(mktemp -d "$cache/tmp/XXXXXX")
trap 'rm -rf "$tmp"' EXIT
