# SPDX-License-Identifier: GPL-2.0-or-later
i386_system_ss.add(files(
  'cache.c',
  'cpu.c',
  'guard.c',
  'inject.c',
  'invalidate.c',
  'mitigations.c',
  'speculate.c',
  'stores.c',
  'walk.c',
))
