/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef _KARENA_INTERNAL_SECRET_H
#define _KARENA_INTERNAL_SECRET_H

#include <karena/types.h>

/* Random, and drawn at load, since drawing can sleep on PREEMPT_RT. Not exported. */
extern u64 ka_secret[2] __attribute__((__visibility__("hidden")));

#endif
