// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The whole run takes place while the module loads, which fails if it finds a fault. */
#include "torture.h"

#include <linux/jiffies.h>

static unsigned int seconds = 10;
module_param(seconds, uint, 0);
MODULE_PARM_DESC(seconds, "The least time to run for; with 0, only queue RCU frees");

static unsigned long long seed = 1;
module_param(seed, ullong, 0);

atomic_long_t events[EVENTS];

static const char *const event_names[EVENTS] = {
	"operations in tasks", "in softirqs", "in hardirqs", "refused", "freed by RCU",
	"migrations", "heaps replaced", "CPUs toggled", "shrinks", "times out of memory",
	"pages returned", "objects from caches", "type-safe objects read after their free",
	"caches replaced",
};

static bool failed;

void fault(const char *fmt, ...)
{
	va_list args;

	WRITE_ONCE(failed, true);
	va_start(args, fmt);
	pr_err_ratelimited("FAULT: %pV\n", &(struct va_format){ fmt, &args });
	va_end(args);
}

static const char *missing_event(void)
{
	for (int event = 0; event < EVENTS; event++)
		if (!atomic_long_read(&events[event]) &&
		    (event != CPU_TOGGLED || (IS_ENABLED(CONFIG_HOTPLUG_CPU) && nr_cpu_ids > 1)))
			return event_names[event];
	return NULL;
}

static void run(struct rnd_state *rnd)
{
	const unsigned long end = jiffies + seconds * HZ;

	while (!READ_ONCE(failed) && time_before(jiffies, end + (missing_event() ? 120 * HZ : 0)))
		chaos_step(rnd);
	if (!failed && missing_event())
		fault("there were none of: %s", missing_event());
}

/* For the unloading of this module, and then of karena, to find pending. */
static int queue_rcu_frees(void)
{
	for (int i = 0; i < 100; i++) {
		struct { struct rcu_head rcu; } *obj;

		obj = ka_alloc(ka_default_heap, 16 << i % 13, GFP_KERNEL);
		ka_free_rcu(ka_default_heap, obj, rcu);
	}
	return 0;
}

static int __init torture_init(void)
{
	struct rnd_state rnd;
	int err;

	if (!seconds)
		return queue_rcu_frees();
	prandom_seed_state(&rnd, seed * 0x9e3779b97f4a7c15ULL);
	err = ledger_open();
	if (err)
		return err;
	err = chaos_start(&rnd);
	if (!err) {
		err = workers_start(seed);
		if (!err)
			run(&rnd);
		workers_stop();
		chaos_stop();
	}
	ledger_close();
	for (int event = 0; event < EVENTS; event++)
		pr_info("%10ld %s\n", atomic_long_read(&events[event]), event_names[event]);
	return failed ? -EIO : err;
}

static void __exit torture_exit(void)
{
}

module_init(torture_init);
module_exit(torture_exit);
MODULE_DESCRIPTION("karena's torture run");
MODULE_LICENSE("Dual MIT/GPL");
