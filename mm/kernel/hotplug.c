// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * CPU hotplug. Each heap's caches for a CPU are drained and reset when it has died, and before it
 * starts, perhaps on a new node. Both happen in the PREPARE stage, when the CPU is not running.
 * In an earlier stage of going down, its interrupts could still refill a cache.
 */
#include "init.h"

#include <linux/cpuhotplug.h>

static int hotplug_state;

static int reset_cpu(unsigned int cpu)
{
	struct ka_class_set *set;
	struct ka_heap *heap;

	mutex_lock(&ka_drain_mutex);
	list_for_each_entry(heap, &ka_heaps, link) {
		ka_for_each_started_set(set, heap) {
			ka_drain_absent_cpu(set, cpu, KA_ALL_CLASSES);
			ka_cpu_caches_init(set, cpu);
		}
		cond_resched();
	}
	mutex_unlock(&ka_drain_mutex);
	return 0;
}

int __init ka_hotplug_init(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "karena:dead",
						  reset_cpu, reset_cpu);
	return min(hotplug_state, 0);
}

void ka_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
