// SPDX-License-Identifier: GPL-2.0
/* A request for an exemption gets the answer that the boot calls for, whatever that was. */
#include <errno.h>
#include <fcntl.h>

#include "../../kselftest_harness.h"
#include "lib/exempt.h"
#include "lib/system.h"

TEST(answer_follows_the_boot)
{
	bool allowed;

	SKIP_IF(return, why_not_lean() ?: geteuid() ? "not root" : NULL);

	/* mode_test holds this file to the command line. */
	allowed = !strcmp(pti_setting("exempt"), "on");
	EXPECT_EQ(allowed ? 0 : cpuinfo_has("pti") ? EOPNOTSUPP : ENODEV, request_exemption(1));
	EXPECT_EQ(EINVAL, request_exemption(ARCH_PTI_INHERIT));
	EXPECT_EQ(EINVAL, request_exemption(ARCH_PTI_NO_VERW));
	EXPECT_EQ(EINVAL, request_exemption(ARCH_PTI_EXEMPT | 8));
	EXPECT_STREQ(allowed ? "no" : "", exemption_of(getpid()));
}

TEST(so_does_a_pause)
{
	SKIP_IF(return, why_no_debugfs());
	EXPECT_EQ(request_exemption(1), open(PTI_PAUSE, O_WRONLY) < 0 ? errno : 0);
}

TEST_HARNESS_MAIN
