#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# check.sh [--accept] TREE: fail if what "watched" lists is not as "reviewed" has
# it. With --accept, add it to "reviewed" as it is now.

set -eu
export LC_ALL=C

accept=0
if [ "${1-}" = --accept ]; then
	accept=1
	shift
fi
if [ $# != 1 ] || [ ! -d "$1/arch/x86" ]; then
	echo "usage: $0 [--accept] KERNEL-SOURCE" >&2
	exit 2
fi

cd "$1"
here=arch/x86/mm/pti/stock
exec "${AWK:-awk}" -v accept=$accept -v here=$here -v tree="$PWD" -f $here/check.awk $here/watched
