# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Run Kbuild. Objects go to a folder directly below the source, which makes all
# paths relative, so that every tree and checkout shares ccache's results.

. "$(dirname "${BASH_SOURCE[0]}")/tree.sh"

# Depend mode spares a miss the extra preprocessor run, which costs half as much again.
# Python can set LC_CTYPE, and the builds that it starts would then share nothing with make's.
export CCACHE_DIR=$cache/ccache CCACHE_DEPEND=1 CCACHE_SLOPPINESS=time_macros,locale
# Kbuild needs the compiler at a path without spaces.
compiler=$cache/cached-gcc-$(digest <"$top/scripts/cached-gcc")
if [[ ! -x $compiler ]]; then
	cp "$top/scripts/cached-gcc" "$tmp"
	mv "$tmp/cached-gcc" "$compiler"
fi
export KBUILD_BUILD_{USER=lean-pti,HOST=lab,VERSION=1,TIMESTAMP=2026-01-01}

# kbuild SOURCE NAME ARGUMENT...
kbuild()
{
	# Its version is in the configuration, so to install it would cost the guests all of ccache.
	local pahole=no-pahole

	[[ $2 != deb ]] || pahole=pahole
	# The kernel's tools/ use $PWD unquoted, and the checkout's may have spaces.
	env -C "$1" PWD="$1" make --no-print-directory O=".build-$2" -j"$(nproc)" \
		CC="$compiler" HOSTCC="ccache gcc" LOCALVERSION= PAHOLE=$pahole "${@:3}"
}

# kernel_fragment default|debug|virt|stock
kernel_fragment()
{
	local guest=$top/tools/testing/pti-lab/guest edit='' name

	case $1 in
	stock)		edit=/^CONFIG_LEAN_PTI/d ;;
	# These have no modules.
	debug | virt)	edit='s/=m$/=y/' ;;
	esac
	sed "$edit" "$guest/kernel.config" "$top/tools/testing/selftests/x86/pti/config"
	cat "$guest/${1/stock/default}.config"
	for name in $(lineage "$BASE"); do
		[[ ! -e $top/bases/$name/config ]] || cat "$top/bases/$name/config"
	done
}

# kernel_key SOURCE CONTENT-ID FRAGMENT: a hash of what goes into a kernel.
kernel_key()
{
	{
		# Tests and documents do not, but objtool does.
		git -C "$1" ls-tree "$2" . tools/ | grep -vE '\s(Documentation|tools|tools/testing)$'
		cat "$3" "$compiler"
		gcc --version
	} | digest
}

# last_settings FRAGMENT: the options that it sets and does not unset later.
last_settings()
{
	tac "$1" | awk -F'[ =]' '/^(# )?CONFIG_/ && !seen[/^#/ ? $2 : $1]++ && !/^#/'
}

# configure SOURCE NAME FRAGMENT: tinyconfig plus FRAGMENT, all of which must hold.
configure()
{
	local config=$1/.build-$2/.config

	kbuild "$1" "$2" tinyconfig || return
	cat "$3" >>"$config"
	kbuild "$1" "$2" olddefconfig || return
	if last_settings "$3" | grep -vxFf "$config"; then
		echo "Kconfig dropped the options above."
		return 1
	fi
}

# configure_once SOURCE NAME FRAGMENT: configure, unless that is done already.
configure_once()
{
	local stamp=$1/.build-$2/configured key

	key=$(digest <"$3")
	[[ $(cat "$stamp" 2>/dev/null) != "$key" ]] || return 0
	rm -f "$stamp"
	step "Configuring the $2 kernel" "$build/logs/kernel-$2.log" configure "$@"
	echo "$key" >"$stamp"
}

# build_kernel SOURCE NAME FRAGMENT: bring SOURCE/.build-NAME up to date.
build_kernel()
{
	local src=$1 name=$2 obj=$1/.build-$2 log=$build/logs/kernel-$2.log key

	key=$(kernel_key "$src" "$(content_id "$src")" "$3")
	[[ $(cat "$obj/built" 2>/dev/null) != "$key" ]] || return 0
	rm -f "$obj/built"

	configure_once "$@"
	# With no input to read, Kconfig gives a new option its default.
	step "Building the $name kernel" "$log" kbuild "$src" "$name" all </dev/null

	if grep 'warning: objtool:' "$log" >&2; then
		# Without its object, the next build repeats the warning.
		sed -n 's/: warning: objtool:.*//p' "$log" | (cd "$obj" && xargs rm -f)
		die "objtool is not silent on the $name kernel; see $log"
	fi
	echo "$key" >"$obj/built"
}

# keep_image OBJECTS IMAGE: publish a build's bzImage in the cache, for a month.
keep_image()
{
	mkdir -p "$(dirname "$2")"
	find "$(dirname "$2")" -type f -atime +30 -delete
	cp "$1/arch/x86/boot/bzImage" "$tmp/bzImage"
	mv "$tmp/bzImage" "$2"
}
