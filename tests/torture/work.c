// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The workers: a thread for each CPU, with a timer that interrupts it and raises a softirq. */
#include "torture.h"

#include <linux/interrupt.h>
#include <linux/kthread.h>

#include "../support/kernel/compat.h"

#define BURST	140	/* more than two bundles */

struct object {
	unsigned long stamp;	/* names its slot, and sits where the free mark goes */
	size_t size;
	struct rcu_head rcu;	/* if there is room */
};

struct context {
	struct rnd_state rnd;
	enum event event;
	void *burst[BURST];
};

struct worker {
	struct task_struct *thread;
	struct hrtimer timer;
	struct tasklet_struct tasklet;
	struct context task, softirq, hardirq;
};

static struct worker *workers;

static void stamp(const struct table *table, struct object *obj, size_t size, const void *slot)
{
	memset(obj, (unsigned long)slot / sizeof(slot), size);
	obj->stamp = (unsigned long)slot;
	obj->size = size;
	if (table->pooled)
		ledger_note(obj);
}

static bool check(const struct object *obj, size_t size, const void *slot)
{
	const size_t head = offsetof(struct object, rcu);

	if (obj->stamp == (unsigned long)slot &&
	    !memchr_inv((void *)obj + head, (unsigned long)slot / sizeof(slot), size - head))
		return true;
	fault("an object has lost its stamp: it has two owners");
	return false;
}

static size_t any_size(struct rnd_state *rnd)
{
	const u32 doublings = below(rnd, 64) ? 4 : below(rnd, 4) ? 11 : 14;

	return 16 + below(rnd, 16 << below(rnd, doublings));
}

static void drop(struct table *table, struct object *obj, const void *slot, u32 how)
{
	if (!obj || !check(obj, obj->size, slot))
		return;
	if (how == 0 && obj->size >= sizeof(*obj)) {
		ka_free_rcu(table->heap, obj, rcu);
		atomic_long_inc(&events[RCU_FREED]);
	} else if (how == 1) {
		ka_free_sensitive(table->heap, obj);
	} else {
		ka_free(table->heap, obj);
	}
}

static void *resize(struct table *table, struct object **slot, size_t size, gfp_t gfp)
{
	struct object *old = xchg(slot, NULL), *obj = ka_realloc(table->heap, old, size, gfp);

	if (!obj)
		drop(table, old, slot, 2);
	else if (old)
		check(obj, min(obj->size, size), slot);
	return obj;
}

static void replace_one(struct table *table, struct rnd_state *rnd, gfp_t gfp)
{
	struct object **slot = &table->slots[below(rnd, SLOTS)], *obj;
	const size_t size = any_size(rnd);

	switch (below(rnd, 16)) {
	case 0:
		obj = resize(table, slot, size, gfp);
		break;
	case 1:
		obj = ka_alloc_aligned(table->heap, size, 1 << below(rnd, 11), gfp);
		break;
	case 2:
		obj = ka_alloc_node(table->heap, size, below(rnd, nr_node_ids), gfp);
		break;
	case 3:
		obj = ka_zalloc(table->heap, size, gfp);
		if (obj && memchr_inv(obj, 0, size))
			fault("a zeroed object is not");
		break;
	case 4:
		obj = ka_kvalloc(table->heap, size, gfp);
		break;
	default:
		obj = ka_alloc(table->heap, size, gfp);
	}
	if (obj)
		stamp(table, obj, size, slot);
	else
		atomic_long_inc(&events[REFUSED]);
	drop(table, xchg(slot, obj), slot, below(rnd, 16));
}

/* Only the first bytes are stamped, to keep the pace up. */
static void burst(struct table *table, struct context *own, size_t size, size_t n, gfp_t gfp)
{
	bool sound = true;

	if (ka_alloc_bulk(table->heap, size, n, own->burst, gfp))
		return;
	for (size_t i = 0; i < n; i++)
		stamp(table, own->burst[i], 32, &own->burst[i]);
	for (size_t i = 0; i < n; i++)
		sound &= check(own->burst[i], 32, &own->burst[i]);
	if (sound)
		ka_free_bulk(table->heap, n, own->burst);
}

/* In few classes, so that contexts and CPUs meet in them. The large one trades every few calls. */
static void bursts(struct table *table, struct context *own, gfp_t gfp)
{
	if (own->event != IN_TASK || below(&own->rnd, 4))
		burst(table, own, 32 << below(&own->rnd, 2), 1 + below(&own->rnd, BURST), gfp);
	else
		for (int round = KA_SANITIZED ? 4 : 200; round; round--)
			burst(table, own, 16000, 16, gfp);
}

static void operate(struct context *own, unsigned int times, gfp_t gfp)
{
	struct table *table;

	rcu_read_lock();
	table = rcu_dereference(tables[below(&own->rnd, TABLES)]);
	if (table && !refcount_inc_not_zero(&table->users))
		table = NULL;
	rcu_read_unlock();
	if (!table)
		return;
	gfp |= __GFP_NOWARN | __GFP_NOMEMALLOC;
	for (unsigned int i = 0; i < times; i++)
		if (table->pooled && !below(&own->rnd, 16))
			bursts(table, own, gfp);
		else if (!below(&own->rnd, 4))
			caches_use(table, &own->rnd, gfp);
		else
			replace_one(table, &own->rnd, gfp);
	atomic_long_add(times, &events[own->event]);
	refcount_dec(&table->users);
}

void table_empty(struct table *table)
{
	for (size_t i = 0; i < SLOTS; i++) {
		drop(table, table->slots[i], &table->slots[i], i % 4);
		cond_resched();
	}
}

static void on_softirq(struct tasklet_struct *tasklet)
{
	operate(&container_of(tasklet, struct worker, tasklet)->softirq, 4, GFP_ATOMIC);
}

/* On PREEMPT_RT this runs in a thread, as it must to allocate. */
static enum hrtimer_restart on_hardirq(struct hrtimer *timer)
{
	struct worker *worker = container_of(timer, struct worker, timer);
	/* Half the time, look like a probe that runs as the interrupt exits. */
	const int dropped = in_hardirq() && below(&worker->hardirq.rnd, 2) ? HARDIRQ_OFFSET : 0;

	__preempt_count_sub(dropped);
	operate(&worker->hardirq, 4, GFP_ATOMIC);
	__preempt_count_add(dropped);
	tasklet_schedule(&worker->tasklet);
	return HRTIMER_NORESTART;
}

/* The thread sets the timer anew each time, so that a slow machine is not all interrupts. */
static int work(void *arg)
{
	static const gfp_t flags[] = { GFP_KERNEL, GFP_NOFS, GFP_NOWAIT };
	struct worker *worker = arg;
	struct rnd_state *rnd = &worker->task.rnd;

	set_user_nice(current, MAX_NICE);
#ifdef CONFIG_FAULT_INJECTION
	current->make_it_fail = 1;
#endif
	while (!kthread_should_stop()) {
		if (!hrtimer_active(&worker->timer))
			hrtimer_start(&worker->timer, 20000 + below(rnd, 200000), HRTIMER_MODE_REL);
		operate(&worker->task, 16, flags[below(rnd, ARRAY_SIZE(flags))] | __GFP_NORETRY);
		if (!below(rnd, 64) &&
		    !set_cpus_allowed_ptr(current, cpumask_of(below(rnd, nr_cpu_ids)))) {
			set_cpus_allowed_ptr(current, cpu_possible_mask);
			atomic_long_inc(&events[MIGRATED]);
		}
		cond_resched();
	}
	return 0;
}

static void context_init(struct context *own, enum event event, u64 seed)
{
	own->event = event;
	prandom_seed_state(&own->rnd, (seed * EVENTS + event) * 0x9e3779b97f4a7c15ULL);
}

int workers_start(u64 seed)
{
	workers = kvcalloc(nr_cpu_ids, sizeof(*workers), GFP_KERNEL);
	if (!workers)
		return -ENOMEM;
	for (unsigned int i = 0; i < nr_cpu_ids; i++) {
		struct worker *worker = &workers[i];

		context_init(&worker->task, IN_TASK, seed << 16 | i);
		context_init(&worker->softirq, IN_SOFTIRQ, seed << 16 | i);
		context_init(&worker->hardirq, IN_HARDIRQ, seed << 16 | i);
		tasklet_setup(&worker->tasklet, on_softirq);
		hrtimer_setup(&worker->timer, on_hardirq, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		worker->thread = kthread_run(work, worker, "torture/%u", i);
		if (IS_ERR(worker->thread))
			return PTR_ERR(worker->thread);
	}
	return 0;
}

void workers_stop(void)
{
	for (unsigned int i = 0; workers && i < nr_cpu_ids; i++) {
		if (IS_ERR_OR_NULL(workers[i].thread))
			break;
		kthread_stop(workers[i].thread);
		hrtimer_cancel(&workers[i].timer);
		tasklet_kill(&workers[i].tasklet);
	}
	kvfree(workers);
}
