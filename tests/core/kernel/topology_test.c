// SPDX-License-Identifier: GPL-2.0 OR MIT
/* CPUs that come and go, and NUMA nodes. */
#include "../../support/support.h"

#include <linux/cpu.h>
#include <linux/sched/isolation.h>

#define N	300

static const size_t sizes[] = { 24, 200, 5000, 40000 };

struct errand {
	struct ka_heap *heap;
	size_t size;
	void *objs[N];
};

static long fetch(void *arg)
{
	struct errand *errand = arg;

	return ka_alloc_bulk(errand->heap, errand->size, N, errand->objs, GFP_KERNEL);
}

static long discard(void *arg)
{
	struct errand *errand = arg;

	ka_free_bulk(errand->heap, N, errand->objs);
	return 0;
}

static unsigned int spare_cpu(struct kunit *test)
{
	need_pools(test);
	if (!IS_ENABLED(CONFIG_HOTPLUG_CPU) || num_online_cpus() < 2)
		kunit_skip(test, "needs a CPU to take down");
	return cpumask_last(cpu_online_mask);
}

static void a_cpu_that_comes_and_goes_strands_nothing(struct kunit *test)
{
	struct errand *errand = aligned_scrap(test, sizeof(*errand));
	const unsigned int cpu = spare_cpu(test);

	KUNIT_ASSERT_EQ(test, remove_cpu(cpu), 0);
	*errand = (struct errand){ remake_heap(test, 0), 64 };
	for (int round = 0; round < 2; round++) {
		KUNIT_ASSERT_EQ(test, add_cpu(cpu), 0);
		KUNIT_ASSERT_EQ(test, work_on_cpu(cpu, fetch, errand), 0);
		KUNIT_ASSERT_EQ(test, remove_cpu(cpu), 0);
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, N);
		discard(errand);
		ka_heap_trim(test->priv);	/* which reaches only CPUs that are online */
		KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
	}
	KUNIT_ASSERT_EQ(test, add_cpu(cpu), 0);
}

struct work_count {
	unsigned int cpu;
	atomic_t there, elsewhere;
};

static void count_work(void *arg, struct work_struct *work)
{
	struct work_count *count = arg;
	char name[80];

	snprintf(name, sizeof(name), "%ps", work->func);
	if (strstr(name, "[karena]"))
		atomic_inc(task_cpu(current) == count->cpu ? &count->there : &count->elsewhere);
}

/* Leave something for each kind of background work. */
static long use_heap(void *heap)
{
	struct { struct rcu_head rcu; } *obj = ka_alloc(heap, 64, GFP_KERNEL);

	ka_free_rcu(heap, obj, rcu);
	ka_free(heap, ka_kvalloc(heap, 5 * MIB, GFP_KERNEL));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		ka_free(heap, ka_alloc(heap, sizes[i], GFP_KERNEL));
	return 0;
}

static void an_isolated_cpu_is_drained_from_elsewhere(struct kunit *test)
{
	struct work_count count = { .cpu = cpumask_last(cpu_online_mask) };

	need_pools(test);
	if (housekeeping_cpu(count.cpu, HK_TYPE_DOMAIN))
		kunit_skip(test, "needs isolcpus= for the last CPU");
	probe_start(test, "workqueue_execute_start", count_work, &count);
	work_on_cpu(count.cpu, use_heap, test->priv);
	ka_heap_trim(test->priv);
	probe_stop();
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&count.there), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&count.elsewhere), 0);
}

/* The task does not sleep until the work has begun, so its own CPU must not be given that. */
static void a_realtime_task_does_not_starve_its_rcu_frees(struct kunit *test)
{
	struct work_count count = { .cpu = cpumask_last(cpu_online_mask) };
	const unsigned long end = jiffies + 10 * HZ;
	struct { struct rcu_head rcu; } *obj;

	if (!count.cpu || IS_ENABLED(CONFIG_PREEMPT_RT))
		kunit_skip(test, "needs two CPUs, and RCU that needs no thread on each");
	probe_start(test, "workqueue_execute_start", count_work, &count);
	obj = must_alloc(test, sizeof(*obj));
	set_cpus_allowed_ptr(current, cpumask_of(count.cpu));
	sched_set_fifo(current);
	ka_free_rcu(test->priv, obj, rcu);
	while (!atomic_read(&count.there) && !atomic_read(&count.elsewhere) &&
	       time_before(jiffies, end))
		cond_resched();
	sched_set_normal(current, 0);
	probe_stop();
	KUNIT_EXPECT_EQ(test, atomic_read(&count.there), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&count.elsewhere), 0);
	ka_heap_trim(test->priv);
}

static void expect_on(struct kunit *test, const void *obj, int node)
{
	KUNIT_ASSERT_NOT_NULL(test, obj);
	if (node_state(node, N_MEMORY) && !is_vmalloc_addr(obj))
		KUNIT_ASSERT_EQ(test, page_to_nid(virt_to_page(obj)), node);
}

/* Each CPU first frees the objects of the one before, which must not come back to it. */
static void objects_are_local_and_go_home(struct kunit *test)
{
	struct errand *errand = aligned_scrap(test, sizeof(*errand));
	unsigned int cpu;

	if (num_online_nodes() < 2)
		kunit_skip(test, "needs two nodes");
	KUNIT_ASSERT_NE(test, cpu_to_node(0), cpu_to_node(1));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		*errand = (struct errand){ test->priv, sizes[i] };
		for_each_online_cpu(cpu) {
			work_on_cpu(cpu, discard, errand);
			KUNIT_ASSERT_EQ(test, work_on_cpu(cpu, fetch, errand), 0);
			for (size_t j = 0; j < N; j++)
				expect_on(test, errand->objs[j], cpu_to_node(cpu));
		}
		discard(errand);
	}
}

static void a_chosen_node_is_used_if_it_has_memory(struct kunit *test)
{
	void *objs[ARRAY_SIZE(sizes)];
	int node;

	for_each_online_node(node) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			objs[i] = ka_alloc_node(test->priv, sizes[i], node, GFP_KERNEL);
			expect_on(test, objs[i], node);
		}
		ka_free_bulk(test->priv, ARRAY_SIZE(objs), objs);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_cpu_that_comes_and_goes_strands_nothing),
	KUNIT_CASE(an_isolated_cpu_is_drained_from_elsewhere),
	KUNIT_CASE(a_realtime_task_does_not_starve_its_rcu_frees),
	KUNIT_CASE(objects_are_local_and_go_home),
	KUNIT_CASE(a_chosen_node_is_used_if_it_has_memory),
	{}
};

HEAP_SUITE(topology, binned, cases);
