#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Boot guests on the test CPU. The Makefile builds what they need and calls this."""

import sys

from lab.cli import main

sys.exit(main())
