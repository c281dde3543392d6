// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Passing a heap's objects to kfree() and its kin. The kernel itself warns of some
 * of these calls, which would fail a KUnit run, so this is a module of its own.
 */
#define pr_fmt(fmt) "stray: " fmt

#include <linux/delay.h>
#include <linux/vmalloc.h>

#include <karena/misuse.h>
#include <karena/report.h>

#include "../support/kernel/compat.h"

#define N	200

enum call { KFREE, KVFREE, KFREE_RCU, KREALLOC, KFREE_SENSITIVE, CALLS };

struct object {
	struct rcu_head rcu;
};

struct trial {
	struct ka_heap_opts opts;
	size_t size;
	enum call call;
	struct ka_heap *heap;
	void *objs[N];
	size_t n;
};

static unsigned int passed, failed;

static void expect(bool holds, const struct trial *trial, const char *what)
{
	passed += holds;
	failed += !holds;
	if (!holds)
		pr_err("not so: %s (call %d, %zu bytes, back end %d, limit %zu, track %d)\n", what,
		       trial->call, trial->size, trial->opts.backend, trial->opts.limit,
		       trial->opts.track);
}

static noinline void careless(enum call call, struct object *obj, size_t size)
{
	switch (call) {
	case KFREE:
		kfree(obj);
		break;
	case KVFREE:
		kvfree(obj);
		break;
	case KFREE_RCU:
		kfree_rcu(obj, rcu);
		break;
	case KREALLOC:
		kfree(krealloc(obj, 2 * size, GFP_KERNEL | __GFP_ZERO));
		break;
	default:
		kfree_sensitive(obj);
	}
	barrier();	/* so that this is no tail call */
}

/* The worst one to lose is the lowest in its pool, which may pass for all of the pool. */
static size_t pick_victim(const struct trial *trial)
{
	size_t victim = 0;

	for (size_t i = 0; i < trial->n; i++)
		if ((unsigned long)trial->objs[i] % SZ_32K <
		    (unsigned long)trial->objs[victim] % SZ_32K)
			victim = i;
	return victim;
}

static bool set_up(struct trial *trial)
{
	trial->heap = ka_heap_create("victim", &trial->opts);
	trial->n = clamp_t(size_t, SZ_512K / trial->size, 2, N);
	for (size_t i = 0; trial->heap && i < trial->n; i++) {
		trial->objs[i] = ka_kvalloc(trial->heap, trial->size, GFP_KERNEL);
		if (!trial->objs[i])
			return false;
		memset(trial->objs[i], 0x6b, trial->size);
	}
	return trial->heap;
}

/* Whatever has been freed by mistake is likely to be handed out here, and wiped. */
static void reuse_free_pages(void)
{
	unsigned long pages[16];

	for (unsigned int order = 0; order < 6; order++) {
		for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
			pages[i] = __get_free_pages(GFP_KERNEL | __GFP_ZERO, order);
		for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
			free_pages(pages[i], order);
	}
}

static bool others_are_whole(const struct trial *trial, size_t victim)
{
	for (size_t i = 0; i < trial->n; i++)
		if (i != victim && memchr_inv(trial->objs[i], 0x6b, trial->size))
			return false;
	return true;
}

/* kfree_rcu() may take its time. */
static void trim_until_reported(struct trial *trial, const struct ka_trap *trap)
{
	ka_heap_trim(trial->heap);
	for (int tries = 100; tries && !trap->count && trial->call == KFREE_RCU; tries--) {
		msleep(100);
		ka_heap_trim(trial->heap);
	}
}

static void run(struct trial *trial)
{
	const bool probed = trial->opts.track && IS_ENABLED(CONFIG_TRACEPOINTS);
	struct ka_trap trap;
	bool countable;
	size_t victim;

	if (!set_up(trial)) {
		expect(false, trial, "there is memory");
		return;
	}
	victim = pick_victim(trial);
	countable = is_vmalloc_addr(trial->objs[victim]) ||
		    (trial->opts.backend != KA_BACKEND_SYSTEM && KFREE_PUTS_ANY_PAGE &&
		     !PageSlab(virt_to_head_page(trial->objs[victim])));
	migrate_disable();
	ka_trap_begin(&trap);
	careless(trial->call, trial->objs[victim], trial->size);
	if (probed && trial->call == KFREE)
		expect(strstr(trap.message, "from careless"), trial, "the caller is named");
	if (countable)
		trim_until_reported(trial, &trap);
	reuse_free_pages();
	migrate_enable();
	expect(others_are_whole(trial, victim), trial, "the other objects are whole");
	if (countable || probed) {
		expect(trap.kind == KA_MISUSE_KFREE, trial, "it is reported by a trim");
		ka_free_all(trial->heap);
	} else {
		ka_heap_track(trial->heap, false);	/* so that the heap's line is the last */
		trial->objs[victim] = NULL;
		ka_free_bulk(trial->heap, trial->n, trial->objs);
	}
	ka_heap_destroy(trial->heap);
	ka_trap_end(&trap);
	expect(strstr(trap.message, "heap \"victim\""), trial, "the heap is named");
}

/* The heap learns of it when kmalloc() hands the same address out again. */
static void an_address_that_comes_back_is_reported(struct trial *trial)
{
	struct ka_trap trap;
	void *obj;

	*trial = (struct trial){ .opts.backend = KA_BACKEND_SYSTEM, .size = 3000 };
	trial->heap = ka_heap_create("victim", &trial->opts);
	migrate_disable();
	ka_trap_begin(&trap);
	obj = ka_alloc(trial->heap, trial->size, GFP_KERNEL);
	kfree(obj);
	for (int tries = 100; tries; tries--)
		if (ka_alloc(trial->heap, trial->size, GFP_KERNEL) == obj)
			break;
	ka_trap_end(&trap);
	migrate_enable();
	expect(trap.kind == KA_MISUSE_KFREE, trial, "a second record of one address is reported");
	ka_free_all(trial->heap);
	ka_heap_destroy(trial->heap);
}

static int __init stray_init(void)
{
	static const size_t sizes[] = { 64, 1024, 4096, 12288, 16384, 65536, 100000 };
	static const struct ka_heap_opts opts[] = {
		{ .hot = true }, { .hot = true, .limit = SZ_2M }, { .hot = true, .track = true },
		{}, { .track = true },
		{ .backend = KA_BACKEND_SYSTEM }, { .backend = KA_BACKEND_SYSTEM, .track = true },
	};
	static struct trial trial;

	for (size_t i = 0; i < ARRAY_SIZE(opts); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(sizes) * CALLS; j++) {
			trial = (struct trial){ opts[i], sizes[j / CALLS], j % CALLS };
			/* kfree_rcu() is slow to act. Newer kernels write over any such page. */
			if (trial.call == KFREE_RCU ? i == 0 && j < CALLS && KFREE_PUTS_ANY_PAGE :
			    trial.call < KREALLOC || KFREE_PUTS_ANY_PAGE)
				run(&trial);
		}
		trial = (struct trial){ opts[i], SZ_8M, KVFREE };
		trial.opts.limit = 0;
		run(&trial);
	}
	if (!KA_SANITIZED)
		an_address_that_comes_back_is_reported(&trial);
	pr_info("%u passed, %u failed, 0 skipped\n", passed, failed);
	return 0;
}

static void __exit stray_exit(void)
{
}

module_init(stray_init);
module_exit(stray_exit);
MODULE_DESCRIPTION("Stray kfree() calls, for karena's tests");
MODULE_LICENSE("Dual MIT/GPL");
