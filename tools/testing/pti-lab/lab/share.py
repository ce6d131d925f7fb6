# SPDX-License-Identifier: GPL-2.0
"""The user's own kernel and files, for "make boot IMAGE= SHARE="."""

import os
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import LabError

# The guest has the archive and the files in memory at once, and gives the files at most half.
MAX_MIB = 128
PAGE_SIZE = 4096
# Where Documentation/arch/x86/boot.rst has a bzImage's mark, and its flag for 64 bits
HEADER, MARK, KERNEL_64 = struct.Struct("514x4s48xH"), b"HdrS", 1


def check_image(image: Path) -> None:
    try:
        if not image.is_file():
            raise LabError(f"IMAGE={image} is not a file; name a kernel's arch/x86/boot/bzImage")
        with image.open("rb") as file:
            mark, flags = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size))
    except OSError as error:
        raise LabError(f"IMAGE={image} cannot be read: {error.strerror}") from error
    if mark != MARK:
        raise LabError(f"IMAGE={image} is no bzImage; name a kernel's arch/x86/boot/bzImage")
    if not flags & KERNEL_64:
        raise LabError(f"IMAGE={image} is a 32-bit kernel; the guest needs one for x86-64")


def entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    """A symbolic link stays a link."""
    with os.scandir(folder) as found:
        for entry in found:
            yield entry
            if entry.is_dir(follow_symlinks=False):
                yield from entries(Path(entry))


def files_in(folder: Path) -> list[Path]:
    """What the guest is to get of `folder`, each after the folder that it is in"""
    if not folder.is_dir():
        raise LabError(f"SHARE={folder} is not a folder")
    names, pages = [], 0
    try:
        for entry in entries(folder):
            pages += 1 + entry.stat(follow_symlinks=False).st_size // PAGE_SIZE
            if pages * PAGE_SIZE > MAX_MIB << 20:
                raise LabError(
                    f"SHARE={folder} is too large for the guest, which has room for {MAX_MIB} MiB;"
                    " each file counts as at least 4 KiB"
                )
            if entry.is_file(follow_symlinks=False):
                Path(entry).open("rb").close()
            names.append(Path(entry).relative_to(folder))
    except OSError as error:
        raise LabError(f"SHARE={folder}: cannot read {error.filename}: {error.strerror}") from error
    return names


def pack(folder: Path, scratch: Path) -> Path:
    """An archive with a copy of `folder` in /share"""
    (scratch / "share").symlink_to(folder.resolve())
    names = b"".join(os.fsencode("share" / name) + b"\0" for name in files_in(folder))
    cpio = ["cpio", "-o", "-0", "-H", "newc", "-R", "0:0", "--quiet", "-O", "share.cpio"]
    if subprocess.run(cpio, input=names, cwd=scratch).returncode:
        raise LabError(f"SHARE={folder} cannot be packed; it may have changed meanwhile")
    return scratch / "share.cpio"
