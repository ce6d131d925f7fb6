# SPDX-License-Identifier: GPL-2.0
"""What the lab's commands hand on to their jobs."""

import os
import unittest
from unittest import mock

from lab import cli


class Environment(unittest.TestCase):
    def test_a_relative_source_is_found_from_any_folder(self):
        with (
            mock.patch.dict(os.environ, LINUX_SRC="../linux.tar", QEMU_SRC=""),
            mock.patch("sys.argv", ["run.py", "lint"]),
            mock.patch.object(cli, "run_chosen", return_value=0),
        ):
            cli.main()
            self.assertEqual(os.environ["LINUX_SRC"], f"{os.getcwd()}/../linux.tar")
            self.assertEqual(os.environ["QEMU_SRC"], "")
