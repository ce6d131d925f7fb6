# SPDX-License-Identifier: GPL-2.0
"""Reading configs.toml, and what "make deb" takes for a configuration."""

import gzip
import lzma
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from lab import LAB, TOP, LabError, builds

CONFIG = b"CONFIG_X86_64=y\nCONFIG_MITIGATION_PAGE_TABLE_ISOLATION=y\n"


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name


class Configs(InFolder):
    def test_options_become_a_fragment(self):
        (config,) = builds.load(self.file("a.toml", b'[a]\noptions = "SMP=n KVM=m"'))
        self.assertEqual(config.fragment(), "# CONFIG_SMP is not set\nCONFIG_KVM=m\n")

    def test_mistakes_are_named(self):
        for text, message in (
            (b"", "has no configuration"),
            (b"[a]", "'options' is missing"),
            (b'[a]\noptions = "SMP"', "a: 'SMP' is not NAME=VALUE"),
            (b'[a]\noptions = ""\ncompiler = "icc"', "compiler=icc"),
            (b'[a]\noptions = ""\nsource = "git"', "source=git"),
        ):
            with self.subTest(message), self.assertRaisesRegex(LabError, message):
                builds.load(self.file("a.toml", text))

    def test_real_file_has_both_compilers_and_sources(self):
        configs = builds.load(LAB / "configs.toml")
        self.assertEqual({config.compiler for config in configs}, {"gcc", "clang"})
        self.assertEqual({config.source for config in configs}, {"debian", "plain"})


class DebOptions(InFolder):
    def check(self, config, lsmod=""):
        env = {**os.environ, "CONFIG": str(config), "LSMOD": str(lsmod)}
        argv = [TOP / "scripts/build-deb", "--check"]
        done = subprocess.run(argv, env=env, capture_output=True, text=True, check=False)
        self.assertEqual(bool(done.returncode), bool(done.stderr), done.stderr)
        return done.stderr

    def test_forms_of_a_configuration(self):
        for name, content in (
            ("config 6.12", CONFIG),
            ("config.gz", gzip.compress(CONFIG)),
            ("config.xz", lzma.compress(CONFIG)),
            ("mailed", b"\xef\xbb\xbf" + CONFIG.replace(b"\n", b"\r\n")),
        ):
            with self.subTest(name):
                self.assertEqual(self.check(self.file(name, content)), "")

    def test_mistakes_are_named(self):
        old_name_off = b"CONFIG_X86_64=y\n# CONFIG_PAGE_TABLE_ISOLATION is not set\n"
        for config, message in (
            ("", "no kernel configuration"),
            (self.folder, f"CONFIG={self.folder} is not a readable file"),
            ("/boot/config-none", "CONFIG=/proc/config.gz"),
            (self.file("cut.xz", lzma.compress(CONFIG)[:30]), "cut.xz cannot be unpacked"),
            (self.file("arm", b"CONFIG_ARM64=y\n"), "arm is not the configuration of an x86-64"),
            (self.file("off", old_name_off), "off has PTI turned off"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.check(config))
        self.assertIn("LSMOD=none is not", self.check(self.file("good", CONFIG), "none"))
