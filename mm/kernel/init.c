// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Starting the layers from the bottom up, and stopping them in reverse. */
#include "init.h"

static const struct step {
	int (*init)(void);
	void (*exit)(void);
} steps[] __refconst = {
	{ ka_pages_init, ka_pages_exit },
	{ ka_bypass_caches_init, ka_bypass_caches_exit },
	{ ka_drain_init, ka_drain_exit },
	{ ka_hotplug_init, ka_hotplug_exit },
	{ ka_rcu_init, ka_rcu_exit },
	{ ka_shrinker_init, ka_shrinker_exit },
	{ ka_heaps_init, ka_heaps_exit },
	{ ka_debugfs_init, ka_debugfs_exit },
};

static void undo_steps(size_t done)
{
	while (done--)
		steps[done].exit();
}

int __init ka_start(void)
{
	/* These sanitizers cannot be told about objects in pools. */
	if (IS_ENABLED(CONFIG_KMSAN) || (IS_ENABLED(CONFIG_KASAN) && !KA_SANITIZED))
		ka_force_system = true;

	for (size_t done = 0; done < ARRAY_SIZE(steps); done++) {
		const int err = steps[done].init();

		if (err) {
			undo_steps(done);
			return err;
		}
	}
	return 0;
}

void ka_stop(void)
{
	undo_steps(ARRAY_SIZE(steps));
}
