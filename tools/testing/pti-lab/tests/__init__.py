# SPDX-License-Identifier: GPL-2.0
"""The lab's own tests. Those in full/ are slow, or need the stock kernel."""

import os
from pathlib import Path

from lab import BUILD

# Where guests leave their logs. Run as a job, a test has a folder of its own.
LOGS = Path(os.environ.get("JOB_LOGS") or BUILD / "logs/lab")
