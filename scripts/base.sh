# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Set BASE, the kernel that the series goes on: a folder of bases/. It is the version of
# $LINUX_SRC if there is one. This is a part of lib.sh, and changes nothing on disk.

default_base=6.12
bases=$(cd "$(dirname "${BASH_SOURCE[0]}")/../bases" && pwd)

supported_bases()
{
	(cd "$bases" && printf '%s\n' *) | sort -V | paste -sd, | sed 's/,/, /g'
}

is_base()
{
	[[ $1 =~ ^[0-9]+\.[0-9]+$ && -d $bases/$1 ]]
}

# Print "6.12.122" for the kernel Makefile on standard input.
kernel_version()
{
	sed -nE '1,8s/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' | paste -sd.
}

# source_version PATH: the version of a tree, a tarball or Debian's package
source_version()
{
	if [[ -d $1 ]]; then
		[[ -f $1/Makefile && -d $1/arch/x86 ]] ||
			die "$1 is not a Linux source tree. Point LINUX_SRC= at the top of one."
		kernel_version <"$1/Makefile"
	elif [[ ! -f $1 ]]; then
		die "LINUX_SRC=$1 does not exist. Name a Linux tree or tarball."
	elif [[ $1 == *.deb ]]; then
		dpkg-deb -f "$1" Version 2>/dev/null | sed 's/[-~].*//' || :
	else
		# This stops at the top Makefile, which is near the start.
		tar -xOf "$1" --force-local --occurrence --wildcards --no-wildcards-match-slash \
			'*/Makefile' 2>/dev/null | kernel_version || :
	fi
}

choose_base()
{
	local version name

	[[ ! ${BASE:-} ]] || is_base "$BASE" ||
		die "BASE=$BASE is not supported. The series is for Linux $(supported_bases)."
	if [[ ! ${LINUX_SRC:-} ]]; then
		echo "${BASE:-$default_base}"
		return
	fi

	version=$(source_version "$LINUX_SRC")
	[[ $version ]] || die "cannot unpack $LINUX_SRC. LINUX_SRC= takes a whole tarball, or a tree."
	name=$(cut -d. -f1,2 <<<"$version")
	is_base "$name" ||
		die "$LINUX_SRC is Linux $version. The series is for Linux $(supported_bases)."
	[[ $name == "${BASE:-$name}" ]] ||
		die "$LINUX_SRC is Linux $version, and BASE=$BASE asks for another. Leave BASE= out."
	echo "$name"
}

# Print the bases from the default one to $1. Each holds what differs from the one before.
lineage()
{
	local from

	if [[ $1 != "$default_base" ]]; then
		from=$(tr -cd '0-9.' <"$bases/$1/from")
		if ! is_base "$from" || printf '%s\n' "$1" "$from" | sort -CV; then
			die "bases/$1/from must name an older base, one of $(supported_bases)."
		fi
		lineage "$from"
	fi
	echo "$1"
}

BASE=$(choose_base)
export BASE
