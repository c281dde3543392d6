// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The parameters, init and exit of karena as a module of its own, or built in. */
#include "init.h"

module_param_named(force_system, ka_force_system, bool, 0444);
MODULE_PARM_DESC(force_system, "Put every heap on the system back end (kmalloc)");
module_param_named(track, ka_track_all, bool, 0444);
MODULE_PARM_DESC(track, "Record who allocates each object, in every heap");

static int __init karena_init(void)
{
	return ka_start();
}

static void __exit karena_exit(void)
{
	ka_stop();
}

/* Built in, this comes before drivers and file systems. */
subsys_initcall(karena_init);
module_exit(karena_exit);

MODULE_DESCRIPTION("Pooled heaps, arenas and containers");
MODULE_LICENSE("Dual MIT/GPL");
