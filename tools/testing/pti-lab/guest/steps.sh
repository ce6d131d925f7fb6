# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The head of each command that the matrix gives a guest. A call of step() follows
# for each of its steps, and lab/steps.py reads the lines that start with "##".

# Stock has no such file.
policy()
{
	cat /sys/kernel/debug/x86/pti/flush_policy 2>/dev/null
}

# step NAME COMMAND...
step()
{
	read -r now _ </proc/uptime
	echo "## begin $1 at $now"
	shift
	before=$(policy)
	"$@"
	status=$?
	if [ "$(policy)" != "$before" ]; then
		echo "FAIL: the flush policy was not restored"
		status=125
	fi
	read -r now _ </proc/uptime
	printf '\n## end %d at %s\n' $status "$now"
}

