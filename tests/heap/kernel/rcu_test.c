// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Freeing after a grace period. */
#include "../../support/support.h"

#include <karena/report.h>

#include <linux/kthread.h>

struct node {
	u64 stamp;
	struct rcu_head rcu;
};

static void an_object_outlasts_its_readers(struct kunit *test)
{
	struct node *small = must_alloc(test, sizeof(*small)), *large = must_alloc(test, 100000);

	small->stamp = 5;
	large->stamp = 6;
	rcu_read_lock();
	ka_free_rcu(test->priv, small, rcu);
	ka_free_rcu(test->priv, large, rcu);
	mdelay(100);
	KUNIT_EXPECT_EQ(test, small->stamp + large->stamp, 11);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 2);
	rcu_read_unlock();
	for (int tries = 1000; tries && stats_of(test->priv).live_objects; tries--)
		msleep(20);
}

static void a_second_or_a_false_pointer_is_refused(struct kunit *test)
{
	struct node *node = must_alloc(test, sizeof(*node)), *stub = must_alloc(test, 8), local;

	rcu_read_lock();
	ka_free_rcu(test->priv, node, rcu);
	EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_free_rcu(test->priv, node, rcu));
	rcu_read_unlock();
	EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "foreign", ka_free_rcu(test->priv, &local, rcu));
	if (ka_usable_size(test->priv, stub) < sizeof(*stub))
		EXPECT_MISUSE(test, KA_MISUSE_RANGE, "fit", ka_free_rcu(test->priv, stub, rcu));
	ka_free_rcu(test->priv, (struct node *)NULL, rcu);
	ka_free(test->priv, stub);
	ka_heap_trim(test->priv);
}

/* Pools with a header and without, of one object, and blocks of each source. */
static const size_t sizes[] = { 24, 64, 1000, 4096, 12288, 32768, 100000, 5 * MIB };

static void a_waiting_object_may_be_read_but_not_freed(struct kunit *test)
{
	struct ka_heap *heap = test->priv;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		struct node *node, *other, *moved = NULL;

		if (i == ARRAY_SIZE(sizes)) {
			heap = remake_heap(test, 48 * MIB);
			must_kvalloc(test, 7 * MIB);	/* so that pages are cut to size */
		}
		node = must_alloc(test, sizes[i % ARRAY_SIZE(sizes)]);
		other = must_alloc(test, sizes[i % ARRAY_SIZE(sizes)]);
		node->stamp = 5;
		rcu_read_lock();
		ka_free_rcu(heap, node, rcu);
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_free(heap, node));
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_free_sensitive(heap, node));
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_free_rcu(heap, node, rcu));
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double",
			      ka_free_bulk(heap, 2, (void *[]){ other, node }));
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "ka_realloc",
			      moved = ka_realloc(heap, node, 20, GFP_ATOMIC));
		KUNIT_EXPECT_TRUE(test, !moved && node->stamp == 5 && ka_usable_size(heap, node));
		rcu_read_unlock();
		ka_heap_trim(heap);
		KUNIT_EXPECT_EQ(test, stats_of(heap).live_objects, i / ARRAY_SIZE(sizes));
	}
	ka_free_all(heap);
}

/* Sooner or later a copy lands where the original was, with all that its rcu_head held. */
static void a_copy_of_a_waiting_object_is_an_object_like_any_other(struct kunit *test)
{
	struct node *node = must_alloc(test, sizeof(*node)), copy;
	struct ka_trap trap;

	must_alloc(test, sizeof(*node));	/* to keep the pool */
	rcu_read_lock();
	ka_free_rcu(test->priv, node, rcu);
	copy = *node;
	rcu_read_unlock();
	ka_heap_trim(test->priv);
	ka_trap_begin(&trap);
	for (int i = effort(test->priv, 3000); i; i--) {
		node = ka_memdup(test->priv, &copy, sizeof(copy), GFP_KERNEL);
		ka_free_rcu(test->priv, node, rcu);
	}
	KUNIT_EXPECT_EQ(test, ka_trap_end(&trap), KA_MISUSE_NONE);
	ka_heap_trim(test->priv);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).live_objects, 1);
	ka_free_all(test->priv);
}

/* Lockdep would object to a spinlock_t in here, and PREEMPT_RT to sleeping. */
static void it_works_under_a_raw_spinlock(struct kunit *test)
{
	static DEFINE_RAW_SPINLOCK(lock);
	struct node *node, local;
	struct ka_trap trap;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		node = must_alloc(test, sizes[i]);
		ka_trap_begin(&trap);
		raw_spin_lock_irq(&lock);
		ka_free_rcu(test->priv, &local, rcu);
		ka_free_rcu(test->priv, node, rcu);
		ka_free_rcu(test->priv, node, rcu);
		raw_spin_unlock_irq(&lock);
		KUNIT_EXPECT_EQ(test, ka_trap_end(&trap), KA_MISUSE_DOUBLE_FREE);
	}
	EVENTUALLY(test, !stats_of(test->priv).live_objects);
}

static int retire_one(void *heap)
{
	ka_free_rcu(heap, ka_new(heap, struct node, GFP_KERNEL), rcu);
	return 0;
}

/* All the workers' objects go on one CPU's list, and their waits overlap. */
static void make_and_destroy(void *leaked, unsigned int worker)
{
	for (int round = 0; round < 12; round++) {
		struct ka_heap *heap = ka_heap_create("brief", NULL);

		if (heap)
			smp_call_on_cpu(0, retire_one, heap, false);
		if (round % 3 == worker)
			WARN_ON(ka_control("trim default"));
		atomic_add(ka_heap_destroy(heap), leaked);
	}
}

static void several_may_wait_at_once(struct kunit *test)
{
	atomic_t leaked = ATOMIC_INIT(0);

	in_parallel(make_and_destroy, &leaked);
	KUNIT_EXPECT_EQ(test, atomic_read(&leaked), 0);
}

static int trickle(void *heap)
{
	while (!kthread_should_stop()) {
		for (int i = 0; i < 4; i++)
			retire_one(heap);
		usleep_range(200, 300);
	}
	return 0;
}

/* The large object misses the first batch of its CPU. Later frees of another CPU go by. */
static void a_trim_outwaits_every_earlier_free(struct kunit *test)
{
	struct task_struct *other;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");
	set_cpus_allowed_ptr(current, cpumask_of(0));
	other = kthread_run_on_cpu(trickle, test->priv, 1, "trickle/%u");
	KUNIT_ASSERT_FALSE(test, IS_ERR(other));
	for (int i = 0; i < 25; i++) {
		struct node *large = ka_kvalloc(test->priv, 2 * MIB, GFP_KERNEL);

		retire_one(test->priv);
		usleep_range(1000 + 400 * i, 1100 + 400 * i);
		ka_free_rcu(test->priv, large, rcu);
		ka_heap_trim(test->priv);
		KUNIT_EXPECT_LT(test, stats_of(test->priv).live_bytes, 2 * MIB);
	}
	kthread_stop(other);
	ka_heap_trim(test->priv);
}

struct flood {
	struct ka_heap *heap;
	unsigned long earliest_end;
	unsigned int grace_periods;	/* still to pass */
	bool realtime;
	atomic_long_t objects, this_period;
};

static void flood(void *arg, unsigned int worker)
{
	unsigned long cookie = start_poll_synchronize_rcu();
	struct flood *all = arg;

	if (all->realtime && worker)
		sched_set_fifo(current);
	while (READ_ONCE(all->grace_periods) || time_before(jiffies, all->earliest_end)) {
		/* Real-time tasks can stretch a grace period until any allocator runs out. */
		if (atomic_long_inc_return(&all->this_period) > 32 * MIB / 256) {
			usleep_range(500, 1000);
		} else {
			struct node *node = ka_alloc(all->heap, 256, GFP_KERNEL);

			ka_free_rcu(all->heap, node, rcu);
			atomic_long_inc(&all->objects);
		}
		if (!worker && poll_state_synchronize_rcu(cookie)) {
			WRITE_ONCE(all->grace_periods, all->grace_periods - !!all->grace_periods);
			atomic_long_set(&all->this_period, 0);
			cookie = start_poll_synchronize_rcu();
		}
		cond_resched();
	}
	sched_set_normal(current, 0);
}

/* What waits at the end must be of the last few grace periods, however long those take. */
static void expect_to_keep_up(struct kunit *test, bool realtime)
{
	struct flood all = { test->priv, jiffies + 2 * HZ, 40, realtime };

	in_parallel(flood, &all);
	KUNIT_EXPECT_LT(test, stats_of(all.heap).live_objects, atomic_long_read(&all.objects) / 3);
	ka_heap_trim(all.heap);
}

static void the_frees_keep_up_with_a_flood(struct kunit *test)
{
	expect_to_keep_up(test, false);
}

static void they_keep_up_with_realtime_tasks_too(struct kunit *test)
{
	if (num_online_cpus() < WORKERS || IS_ENABLED(CONFIG_PREEMPT_RT) || TRACES_CALLS)
		kunit_skip(test, "needs a CPU for each worker, and no kernel thread to depend on");
	expect_to_keep_up(test, true);
}

struct reader {
	struct work_struct work;
	bool inside, told;
};

static void read_until_told(struct work_struct *work)
{
	struct reader *reader = container_of(work, struct reader, work);
	const unsigned long end = jiffies + 10 * HZ;

	rcu_read_lock();
	WRITE_ONCE(reader->inside, true);
	while (!READ_ONCE(reader->told) && time_before(jiffies, end))
		cpu_relax();
	WRITE_ONCE(reader->inside, false);
	rcu_read_unlock();
}

static struct completion trim_began;

static void trim_all(struct work_struct *work)
{
	complete(&trim_began);
	WARN_ON(ka_control("trim *"));
}

/* The reader holds up the trim's grace period. Heaps must come and go all the same. */
static void trimming_all_heaps_holds_no_lock_through_a_grace_period(struct kunit *test)
{
	static DECLARE_WORK(work, trim_all);
	struct reader reader = {};
	struct node *node;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");
	node = must_alloc(test, sizeof(*node));
	set_cpus_allowed_ptr(current, cpumask_of(0));
	init_completion(&trim_began);
	INIT_WORK_ONSTACK(&reader.work, read_until_told);
	queue_work_on(1, system_long_wq, &reader.work);
	EVENTUALLY(test, READ_ONCE(reader.inside));
	ka_free_rcu(test->priv, node, rcu);
	queue_work_on(0, system_long_wq, &work);
	wait_for_completion(&trim_began);
	msleep(100);
	KUNIT_EXPECT_EQ(test, ka_checkpoint("takes the lock"), 0);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(reader.inside));
	WRITE_ONCE(reader.told, true);
	flush_work(&reader.work);
	destroy_work_on_stack(&reader.work);
	flush_work(&work);
}

static void destroying_waits_and_counts_only_leaks(struct kunit *test)
{
	struct ka_heap *heap = test->priv;
	size_t leaked = 0;

	for (int i = effort(heap, 10000); i; i--)
		ka_free_rcu(heap, (struct node *)must_alloc(test, sizeof(struct node)), rcu);
	for (int i = 0; i < 3; i++)
		must_alloc(test, sizeof(struct node));
	EXPECT_MISUSE(test, KA_MISUSE_LEAK, "ends with 3 ", leaked = ka_heap_destroy(heap));
	KUNIT_EXPECT_EQ(test, leaked, 3);
	test->priv = NULL;
}

static void a_heap_at_its_limit_waits_for_them(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, 256 * KIB);

	for (int i = 0; i < 40; i++)
		ka_free_rcu(heap, (struct node *)must_alloc(test, 20000), rcu);
	ka_heap_trim(heap);
}

static void a_caches_object_waits_too(struct kunit *test)
{
	static const size_t sizes[] = { 64, 40000 };
	struct ka_cache *other = must_cache(test, 64, NULL);
	struct { long value; struct rcu_head rcu; } *obj;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		struct ka_cache *cache = must_cache(test, sizes[i / 2],
						    &(struct ka_cache_opts){ .reserve = i % 2 });

		obj = ka_cache_alloc(cache, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, obj);
		obj->value = 7;
		EXPECT_MISUSE(test, KA_MISUSE_CACHE, "wrong", ka_cache_free_rcu(other, obj, rcu));
		rcu_read_lock();
		ka_cache_free_rcu(cache, obj, rcu);
		EXPECT_MISUSE(test, KA_MISUSE_DOUBLE_FREE, "double", ka_cache_free(cache, obj));
		KUNIT_EXPECT_EQ(test, obj->value, 7);
		rcu_read_unlock();
		KUNIT_EXPECT_EQ(test, ka_cache_destroy(cache), 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_caches_object_waits_too),
	KUNIT_CASE(an_object_outlasts_its_readers),
	KUNIT_CASE(a_second_or_a_false_pointer_is_refused),
	KUNIT_CASE(a_waiting_object_may_be_read_but_not_freed),
	KUNIT_CASE(a_copy_of_a_waiting_object_is_an_object_like_any_other),
	KUNIT_CASE(it_works_under_a_raw_spinlock),
	KUNIT_CASE(several_may_wait_at_once),
	KUNIT_CASE(a_trim_outwaits_every_earlier_free),
	KUNIT_CASE(the_frees_keep_up_with_a_flood),
	KUNIT_CASE(they_keep_up_with_realtime_tasks_too),
	KUNIT_CASE(trimming_all_heaps_holds_no_lock_through_a_grace_period),
	KUNIT_CASE(destroying_waits_and_counts_only_leaks),
	KUNIT_CASE(a_heap_at_its_limit_waits_for_them),
	{}
};

HEAP_SUITE(rcu, binned, cases);
HEAP_SUITE(rcu, cold, cases);
HEAP_SUITE(rcu, system, cases);
