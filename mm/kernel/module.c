// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Loading and unloading karena.ko, and the small things that the kernel supplies. */
#include "../internal.h"

#include <linux/random.h>
#include <linux/ratelimit.h>

module_param_named(force_system, ka_force_system, bool, 0444);
MODULE_PARM_DESC(force_system, "Put every heap on the system back end (kmalloc)");

u64 ka_random(void)
{
	return get_random_u64();
}

void ka_complain(const char *message)
{
	WARN_RATELIMIT(true, pr_fmt("%s\n"), message);
}

static int __init karena_init(void)
{
	int err;

	/* These sanitizers cannot be told about objects in pools. */
	if (IS_ENABLED(CONFIG_KMSAN) || (IS_ENABLED(CONFIG_KASAN) && !KA_SANITIZED))
		ka_force_system = true;

	ka_direct_map_init();
	err = ka_hotplug_init();
	if (err)
		return err;
	err = ka_heaps_init();
	if (err)
		ka_hotplug_exit();
	return err;
}

static void __exit karena_exit(void)
{
	ka_heaps_exit();
	ka_hotplug_exit();
}

/* Built in, this comes before drivers and file systems. */
subsys_initcall(karena_init);
module_exit(karena_exit);

MODULE_DESCRIPTION("Pooled heaps, arenas and containers");
MODULE_LICENSE("Dual MIT/GPL");
