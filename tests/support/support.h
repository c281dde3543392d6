/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the suites share. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <kunit/test.h>

#include <karena/cache.h>
#include <karena/misuse.h>

#define KIB	1024UL
#define MIB	(1024 * KIB)

#ifdef __KERNEL__
#include <linux/delay.h>

#define TEST_PAGE	PAGE_SIZE
#define KEEPS_BLOCKS	true
#define MOST_ALIGN	KMALLOC_MAX_SIZE	/* where kmalloc's rule stops */
#define DRAINS_IN_WORKERS	true
#define BRIEF_MS	50
#define CAN_KEEP_FAILING	false
#define reader_enter()	rcu_read_lock()
#define reader_leave()	rcu_read_unlock()
#define COUNTS_RECORDS	false	/* kmemleak finds those that are lost */
#define held_from_system()	0L
#define TRACES_CALLS	(KA_SANITIZED || IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))	/* and is slow */
#else
#include <poll.h>

#define TEST_PAGE	4096UL
#define KEEPS_BLOCKS	!KA_SANITIZED	/* ASan has its own quarantine for them */
#define MOST_ALIGN	TEST_PAGE
#define DRAINS_IN_WORKERS	false
#define BRIEF_MS	10
#define CAN_KEEP_FAILING	true
#define COUNTS_RECORDS	true
#define reader_enter()	((void)0)
#define reader_leave()	((void)0)
#define TRACES_CALLS	KA_SANITIZED

/* Records, plus bytes of pools, that this thread has allocated and not freed. */
long held_from_system(void);
#endif

/* The most that each of these adds to the footprint. */
#define RECORD			256
#define BUNDLES_OF_A_CLASS	(2 * KIB)
#define RED_ZONE		(KA_SANITIZED ? TEST_PAGE : 0)	/* after a block of whole pages */

/* Give each test a heap, and demand that it ends with nothing left in it. */
int with_binned_heap(struct kunit *test);
int with_cold_heap(struct kunit *test);
int with_system_heap(struct kunit *test);
void heap_must_be_empty(struct kunit *test);
struct ka_heap *remake_heap(struct kunit *test, size_t limit);

#define HEAP_SUITE(id, backend, cases)				\
	static struct kunit_suite id##_##backend = {		\
		.name = "karena-" #id "-" #backend,		\
		.init = with_##backend##_heap,			\
		.exit = heap_must_be_empty,			\
		.test_cases = cases,				\
	};							\
	kunit_test_suite(id##_##backend)

struct ka_heap_stats stats_of(struct ka_heap *heap);
/* @steps, or fewer on the system back end, where a debug kernel traces every call. */
int effort(struct ka_heap *heap, int steps);
void need_pools(struct kunit *test);
void need_sanitizer(struct kunit *test);
void *must_kvalloc(struct kunit *test, size_t size);
/* Has @obj the alignment that kmalloc gives @size? */
bool is_usually_aligned(const void *obj, size_t size);
/* Contiguous if it is of up to 1 MiB. */
void *must_alloc(struct kunit *test, size_t size);
/* An object cache in the test's heap, named "cache". */
struct ka_cache *must_cache(struct kunit *test, size_t size, const struct ka_cache_opts *opts);
/* Zeroed, aligned to 64 bytes, and freed when the test ends. */
void *aligned_scrap(struct kunit *test, size_t size);
void **pointers(struct kunit *test, size_t n);

/* Seeded, so that a failure repeats. */
u32 random_below(u64 *seed, u32 limit);
size_t random_size(u64 *seed, unsigned int doublings);
/* Take one of the first @n of @objs at random, and leave the others as the first @n - 1. */
void *take_any(u64 *seed, void **objs, size_t n);

/* A fuzzer's input. While there is one, it makes the random choices, and ends a run of steps. */
extern struct script {
	const u8 *bytes;
	size_t len, at;
} script;

static inline bool goes_on(int step, int steps)
{
	return step < steps && (!script.bytes || script.at < script.len);
}

bool all_bytes(const void *ptr, u8 value, size_t size);
/* The same, for memory that a sanitizer has poisoned. */
bool all_bytes_unchecked(const void *ptr, u8 value, size_t size);

/* Would the sanitizer report an access to this byte? */
bool is_poisoned(const void *byte);

/* Fail this thread's @n-th request to the system, and if CAN_KEEP_FAILING, the later ones. */
void need_system_failures(struct kunit *test);
void fail_system_nth(unsigned int n, bool and_later_ones);
/* Returns whether a request was failed. */
bool fail_system_stop(void);

/* For the rest of the test. A thread is its own CPU already. */
void stay_on_this_cpu(void);

#define WORKERS	4

/* Run @fn on each of WORKERS threads, on as many CPUs as there are, and wait for them. */
void in_parallel(void (*fn)(void *arg, unsigned int worker), void *arg);

/* Wait, for some seconds at most, for what happens in the background. */
#define EVENTUALLY(test, holds) do {				\
	for (int __tries = 400; __tries && !(holds); __tries--)	\
		pause_briefly();				\
	KUNIT_EXPECT_TRUE(test, holds);				\
} while (0)

static inline void pause_briefly(void)
{
#ifdef __KERNEL__
	msleep(BRIEF_MS);
#else
	poll(NULL, 0, BRIEF_MS);
#endif
}

#ifdef __KERNEL__
/* Run @command in the guest's shell. It must succeed. */
void shell(struct kunit *test, const char *command);

/* Call @fn(@arg, ...) at one of the kernel's tracepoints until probe_stop(); or skip the test. */
void probe_start(struct kunit *test, const char *tracepoint, void *fn, void *arg);
void probe_stop(void);
#endif

#define EXPECT_MISUSE(test, what, text, statement) do {					\
	struct ka_trap trap;								\
											\
	ka_trap_begin(&trap);								\
	statement;									\
	ka_trap_end(&trap);								\
	check_trap(test, &trap, what, text, __LINE__);					\
} while (0)

void check_trap(struct kunit *test, const struct ka_trap *trap, enum ka_misuse kind,
		const char *text, int line);

#endif
