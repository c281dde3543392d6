/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What karena's own sources take for granted in the kernel. The build includes this first. */
#ifndef KA_USER_COMPAT_H
#define KA_USER_COMPAT_H

#define pr_fmt(fmt) "karena: " fmt

#include <karena/user/basics.h>

#define EXPORT_SYMBOL_KARENA(symbol)	extern __typeof__(symbol) symbol
#define IS_ENABLED(option)	(__stringify(option)[0] == '1')
#define __ro_after_init

#endif
