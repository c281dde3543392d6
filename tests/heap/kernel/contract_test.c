// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The parts of kmalloc's contract that only a kernel has. */
#include "../../support/support.h"

#include <linux/device.h>
#include <linux/interrupt.h>
#include <linux/vmalloc.h>

#include <karena/arena.h>

#include "../../support/kernel/compat.h"

static const size_t sizes[] = { 24, 200, 5000, 40000 };

static void init_on_alloc_zeroes(struct kunit *test)
{
	if (!want_init_on_alloc(GFP_KERNEL))
		kunit_skip(test, "needs init_on_alloc=1");
	for (size_t i = 0; i < 4 * ARRAY_SIZE(sizes); i++) {
		void *obj = must_alloc(test, sizes[i / 4]);
		size_t usable = ka_usable_size(test->priv, obj);

		KUNIT_EXPECT_TRUE(test, all_bytes(obj, 0, usable));
		ka_free(test->priv, memset(obj, 0x77, usable));
	}
}

static void init_on_free_wipes(struct kunit *test)
{
	void *objs[2];

	need_pools(test);
	if (!want_init_on_free())
		kunit_skip(test, "needs init_on_free=1");
	for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
		objs[i] = memset(must_alloc(test, 200), 0x77, 200);
	ka_free(test->priv, objs[0]);
	ka_free_bulk(test->priv, 1, &objs[1]);
	for (size_t i = 0; i < ARRAY_SIZE(objs); i++)
		KUNIT_EXPECT_TRUE(test, all_bytes_unchecked(objs[i] + 8, 0, 192));
}

static void an_arena_zeroes_and_wipes_as_the_kernel_asks(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};

	if (!want_init_on_alloc(GFP_KERNEL) && !want_init_on_free())
		kunit_skip(test, "needs init_on_alloc=1 or init_on_free=1");
	for (int round = 0; round < 2; round++) {
		void *blocks[6];

		for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
			blocks[i] = ka_arena_alloc(&arena, 1500, 8, GFP_KERNEL);
			KUNIT_ASSERT_TRUE(test, blocks[i] && all_bytes(blocks[i], 0, 1500));
			memset(blocks[i], 0x77, 1500);
		}
		ka_arena_reset(&arena);
		for (size_t i = 0; want_init_on_free() && i < ARRAY_SIZE(blocks); i++)
			KUNIT_EXPECT_TRUE(test, all_bytes_unchecked(blocks[i], 0, 1500));
	}
}

static void accounted_and_dma_requests_go_to_kmalloc(struct kunit *test)
{
	void *warm = must_alloc(test, 64);
	void *accounted = ka_alloc(test->priv, 64, GFP_KERNEL_ACCOUNT);
	void *dma = ka_alloc(test->priv, 64, GFP_KERNEL | __GFP_DMA);

	KUNIT_ASSERT_TRUE(test, accounted && dma);
	KUNIT_EXPECT_TRUE(test, PageSlab(virt_to_head_page(accounted)));
	KUNIT_EXPECT_TRUE(test, PageSlab(virt_to_head_page(dma)));
#ifdef CONFIG_ZONE_DMA
	KUNIT_EXPECT_EQ(test, (int)page_zonenum(virt_to_page(dma)), ZONE_DMA);
#endif
	ka_free_bulk(test->priv, 3, (void *[]){ warm, accounted, dma });
}

static void nothing_sleeps_under_a_spinlock(struct kunit *test)
{
	static DEFINE_SPINLOCK(lock);
	void *virtual = must_alloc(test, 8 * MIB), *obj = NULL, *too_large;
	unsigned long flags;

	KUNIT_EXPECT_TRUE(test, is_vmalloc_addr(virtual) || KMALLOC_MAX_SIZE >= 8 * MIB);
	ka_heap_trim(test->priv);
	spin_lock_irqsave(&lock, flags);
	for (size_t size = 16; size <= 256 * KIB; size *= 2)
		obj = ka_realloc(test->priv, obj, size, GFP_ATOMIC | __GFP_NOWARN) ?: obj;
	too_large = ka_alloc(test->priv, 2 * KMALLOC_MAX_SIZE, GFP_ATOMIC);
	ka_free(test->priv, virtual);
	ka_free(test->priv, obj);
	spin_unlock_irqrestore(&lock, flags);
	KUNIT_EXPECT_NOT_NULL(test, obj);
	KUNIT_EXPECT_NULL(test, too_large);
}

static void vmalloc_and_page_addresses_are_foreign(struct kunit *test)
{
	void *virtual = vmalloc(PAGE_SIZE), *page = (void *)get_zeroed_page(GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, virtual && page);
	EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "foreign", ka_free(test->priv, virtual));
	set_page_private(virt_to_page(page), 0xdeadbeef);
	EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "foreign", ka_free(test->priv, page));
	set_page_private(virt_to_page(page), 0);
	free_page((unsigned long)page);
	vfree(virtual);
}

static void a_device_takes_its_heap_with_it(struct kunit *test)
{
	struct device *dev = __root_device_register("karena-test", NULL);
	struct ka_heap *heap;
	void *obj;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	heap = devm_ka_heap_create(dev, NULL, NULL);
	KUNIT_ASSERT_NOT_NULL(test, heap);
	obj = ka_alloc(heap, 100, GFP_KERNEL);
	EXPECT_MISUSE(test, KA_MISUSE_WRONG_HEAP, "\"karena-test\"", ka_free(test->priv, obj));
	root_device_unregister(dev);
	EXPECT_MISUSE(test, KA_MISUSE_FOREIGN, "foreign", ka_free(test->priv, obj));
}

/*
 * As an interrupt exits, the preempt count is already that of the code that it
 * interrupted. That code is played here by an open hit.
 */
static void a_probe_at_an_interrupts_exit_gets_another_cache(struct kunit *test)
{
	const struct ka_fast *fast = test->priv;
	ka_local_t interrupted, probe;
	unsigned long flags;
	bool usable;

	usable = ka_pcp_enter(&fast->cpus, KA_CLASSES, &interrupted);
	local_irq_save(flags);
	usable &= ka_pcp_enter(&fast->cpus, KA_CLASSES, &probe);
	ka_pcp_leave();
	local_irq_restore(flags);
	ka_pcp_leave();
	KUNIT_EXPECT_TRUE(test, usable && probe != interrupted);
}

struct timer_probe {
	struct timer_list timer;
	struct ka_heap *heap;
	unsigned int refusals;
	void *held;
};

static void never_fires(struct timer_list *timer)
{
}

static void allocate_in_probe(void *arg, struct timer_list *timer)
{
	struct timer_probe *probe = arg;

	if (timer != &probe->timer)
		return;
	probe->refusals += !ka_alloc(probe->heap, 2000, __GFP_HIGH | __GFP_NOWARN);
	ka_free(probe->heap, xchg(&probe->held, NULL));
}

/*
 * The probe holds the lock of this CPU's timers. A heap that fills up starts a drain,
 * and the free of a held object that was cut to size starts a poll.
 */
static void a_probe_may_allocate_under_the_timers_lock(struct kunit *test)
{
	struct timer_probe *probe = aligned_scrap(test, sizeof(*probe));
	struct page *page;

	if (IS_ENABLED(CONFIG_PREEMPT_RT) || IS_ENABLED(CONFIG_PROVE_RAW_LOCK_NESTING))
		kunit_skip(test, "kmalloc() is not allowed under a raw lock");
	probe->heap = remake_heap(test, 256 * KIB);
	timer_setup(&probe->timer, never_fires, TIMER_PINNED);
	probe_start(test, "timer_start", allocate_in_probe, probe);
	probe->held = must_alloc(test, 40000);
	page = virt_to_head_page(probe->held);
	get_page(page);
	for (int i = 0; i < 200; i++) {
		mod_timer(&probe->timer, jiffies + 100 * HZ);
		timer_delete_sync(&probe->timer);
	}
	probe_stop();
	put_page(page);
	KUNIT_EXPECT_GT(test, probe->refusals, 0);
	ka_free_all(probe->heap);
}

static void trim_heap(struct work_struct *work);

static struct trim_job {
	struct work_struct work;
	struct ka_heap *heap;
} trim_job = { __WORK_INITIALIZER(trim_job.work, trim_heap) };

static void trim_heap(struct work_struct *work)
{
	struct { struct rcu_head rcu; } *obj = ka_alloc(trim_job.heap, 64, GFP_NOIO);

	ka_free_rcu(trim_job.heap, obj, rcu);
	ka_free(trim_job.heap, ka_kvalloc(trim_job.heap, 8 * MIB, GFP_NOIO));
	ka_heap_trim(trim_job.heap);
}

/* The kernel warns if such a worker flushes a queue that reclaim cannot count on. */
static void a_reclaim_worker_may_trim(struct kunit *test)
{
	struct workqueue_struct *queue = alloc_ordered_workqueue("test", WQ_MEM_RECLAIM);

	KUNIT_ASSERT_NOT_NULL(test, queue);
	trim_job.heap = test->priv;
	queue_work(queue, &trim_job.work);
	destroy_workqueue(queue);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).footprint_bytes, 0);
}

enum { TASK, SOFTIRQ, HARDIRQ, CONTEXTS };

#define HELD	150

struct contexts {
	struct ka_heap *heap;
	struct hrtimer timer;
	struct tasklet_struct tasklet;
	u64 *held[CONTEXTS][HELD];
	unsigned int turns[CONTEXTS], faults;
};

/* Allocate and free in runs longer than two bundles, so that every context also trades. */
static void take_turn(struct contexts *all, unsigned int context, gfp_t gfp)
{
	u64 **slot = &all->held[context][all->turns[context]++ % HELD];

	if (*slot && **slot != (unsigned long)slot)
		WRITE_ONCE(all->faults, 1);
	if (*slot) {
		ka_free(all->heap, *slot);
		*slot = NULL;
	} else {
		*slot = ka_alloc(all->heap, 64, gfp);
		if (*slot)
			**slot = (unsigned long)slot;
	}
}

static void in_softirq_turn(struct tasklet_struct *tasklet)
{
	for (int i = 0; i < 20; i++)
		take_turn(container_of(tasklet, struct contexts, tasklet), SOFTIRQ, GFP_ATOMIC);
}

static enum hrtimer_restart in_hardirq_turn(struct hrtimer *timer)
{
	struct contexts *all = container_of(timer, struct contexts, timer);

	for (int i = 0; i < 20; i++)
		take_turn(all, HARDIRQ, GFP_ATOMIC);
	tasklet_schedule(&all->tasklet);
	hrtimer_forward_now(timer, 2 * NSEC_PER_MSEC);
	return HRTIMER_RESTART;
}

/* On PREEMPT_RT the timer runs in a thread, as it must to allocate. */
static void three_contexts_share_a_cpu(struct kunit *test)
{
	struct contexts *all = kunit_kzalloc(test, sizeof(*all), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, all);
	all->heap = test->priv;
	stay_on_this_cpu();
	tasklet_setup(&all->tasklet, in_softirq_turn);
	hrtimer_setup(&all->timer, in_hardirq_turn, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	hrtimer_start(&all->timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED);
	for (int turns = effort(all->heap, 30 * HELD); READ_ONCE(all->turns[SOFTIRQ]) < turns;) {
		take_turn(all, TASK, GFP_KERNEL);
		if (all->turns[TASK] % 20000 == 0)
			ka_heap_trim(all->heap);
		cond_resched();
	}
	hrtimer_cancel(&all->timer);
	tasklet_kill(&all->tasklet);
	KUNIT_EXPECT_EQ(test, all->faults, 0);
	for (int context = 0; context < CONTEXTS; context++)
		ka_free_bulk(all->heap, HELD, (void **)all->held[context]);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(init_on_alloc_zeroes),
	KUNIT_CASE(init_on_free_wipes),
	KUNIT_CASE(an_arena_zeroes_and_wipes_as_the_kernel_asks),
	KUNIT_CASE(accounted_and_dma_requests_go_to_kmalloc),
	KUNIT_CASE(nothing_sleeps_under_a_spinlock),
	KUNIT_CASE(vmalloc_and_page_addresses_are_foreign),
	KUNIT_CASE(a_device_takes_its_heap_with_it),
	KUNIT_CASE(a_probe_at_an_interrupts_exit_gets_another_cache),
	KUNIT_CASE(a_probe_may_allocate_under_the_timers_lock),
	KUNIT_CASE(a_reclaim_worker_may_trim),
	KUNIT_CASE(three_contexts_share_a_cpu),
	{}
};

HEAP_SUITE(contract, binned, cases);
HEAP_SUITE(contract, system, cases);
