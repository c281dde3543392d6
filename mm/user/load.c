// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The linked libraries' constructor. The preload library has tools/preload/load.c instead. */
#include "init.h"

#include <dlfcn.h>
#include <link.h>

/*
 * A plugin that contains libkarena.a must not be unmapped, since each thread that has
 * used a heap calls into it as it exits. libkarena.so says the same with -z nodelete.
 */
static void stay_loaded(void)
{
	struct dl_find_object object;

	if (!_dl_find_object(&ka_started, &object) && *object.dlfo_link_map->l_name)
		dlopen(object.dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* Before the program's own constructors. */
__attribute__((__constructor__(101))) static void load(void)
{
	ka_start();
	ka_fork_init();
	stay_loaded();
}
