/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A few kernel basics for userspace, under the kernel's names. No other public
 * header includes this one, since programs have their own uses for the names.
 */
#ifndef _KARENA_USER_BASICS_H
#define _KARENA_USER_BASICS_H

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include <karena/types.h>

#define noinline		__attribute__((__noinline__))
#define __aligned(n)		__attribute__((__aligned__(n)))
#define __maybe_unused		__attribute__((__unused__))
#define __no_sanitize_address	__attribute__((__no_sanitize_address__))
#define likely(x)		ka_likely(x)
#define unlikely(x)		ka_unlikely(x)
#define barrier()		__asm__ __volatile__("" : : : "memory")
#define READ_ONCE(var)		__atomic_load_n(&(var), __ATOMIC_RELAXED)
#define WRITE_ONCE(var, value)	__atomic_store_n(&(var), value, __ATOMIC_RELAXED)
#define smp_load_acquire(ptr)	__atomic_load_n(ptr, __ATOMIC_ACQUIRE)
#define smp_store_release(ptr, value)	__atomic_store_n(ptr, value, __ATOMIC_RELEASE)
#define xchg(ptr, value)	__atomic_exchange_n(ptr, value, __ATOMIC_SEQ_CST)
#define cmpxchg(ptr, old, new)	__sync_val_compare_and_swap(ptr, old, new)

#define BITS_PER_LONG		(__SIZEOF_LONG__ * 8)
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define BITS_TO_LONGS(n)	DIV_ROUND_UP(n, BITS_PER_LONG)
#define ALIGN(n, to)		((((n) - 1) | ((__typeof__(n))(to) - 1)) + 1)
#define IS_ALIGNED(n, to)	(!((n) & ((to) - 1)))
#define container_of(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))

#define __ka_min(a, b, x, y)	({ __auto_type x = (a); __auto_type y = (b); x < y ? x : y; })
#define __ka_max(a, b, x, y)	({ __auto_type x = (a); __auto_type y = (b); x > y ? x : y; })
#define min(a, b)		__ka_min(a, b, __ka_unique(__x), __ka_unique(__y))
#define max(a, b)		__ka_max(a, b, __ka_unique(__x), __ka_unique(__y))
#define max3(a, b, c)		max(max(a, b), c)
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define swap(a, b)		do { __auto_type __was = (a); (a) = (b); (b) = __was; } while (0)

#define __ka_quote(x)		#x
#define __stringify(x)		__ka_quote(x)

#ifndef pr_fmt
#define pr_fmt(fmt)		fmt
#endif
#define pr_err(fmt, ...)	fprintf(stderr, pr_fmt(fmt), ##__VA_ARGS__)
#define pr_info(fmt, ...)	printf(pr_fmt(fmt), ##__VA_ARGS__)

static inline bool is_power_of_2(unsigned long n)
{
	return n && !(n & (n - 1));
}

static inline unsigned long __ffs(unsigned long word)
{
	return __builtin_ctzl(word);
}

static inline unsigned long __fls(unsigned long word)
{
	return BITS_PER_LONG - 1 - __builtin_clzl(word);
}

static inline unsigned long hweight_long(unsigned long word)
{
	return __builtin_popcountl(word);
}

static inline bool __test_and_set_bit(unsigned long nr, unsigned long *bits)
{
	const unsigned long was = bits[nr / BITS_PER_LONG];

	bits[nr / BITS_PER_LONG] = was | 1UL << nr % BITS_PER_LONG;
	return was >> nr % BITS_PER_LONG & 1;
}

static inline void memzero_explicit(void *ptr, size_t size)
{
	memset(ptr, 0, size);
	__asm__ __volatile__("" : : "r"(ptr) : "memory");
}

typedef struct {
	long counter;
} atomic_long_t;

#define atomic_long_read(v)		READ_ONCE((v)->counter)
#define atomic_long_add(n, v)		__atomic_fetch_add(&(v)->counter, n, __ATOMIC_RELAXED)
#define atomic_long_sub(n, v)		atomic_long_add(-(long)(n), v)
#define atomic_long_inc(v)		atomic_long_add(1, v)
#define atomic_long_inc_return(v)	(atomic_long_add(1, v) + 1)
#define atomic_long_try_cmpxchg(v, old, new) \
	__atomic_compare_exchange_n(&(v)->counter, old, new, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)

struct mutex {
	pthread_mutex_t posix;
};

#define DEFINE_MUTEX(name)	struct mutex name = { PTHREAD_MUTEX_INITIALIZER }
#define mutex_init(lock)	pthread_mutex_init(&(lock)->posix, NULL)
#define mutex_lock(lock)	pthread_mutex_lock(&(lock)->posix)
#define mutex_unlock(lock)	pthread_mutex_unlock(&(lock)->posix)

/* Not a mutex: a fork() holds hundreds of these, and TSan can follow only 64 mutexes. */
typedef struct {
	int held;
} spinlock_t;

static inline void spin_lock(spinlock_t *lock)
{
	for (unsigned int tries = 0; __atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE);)
		while (READ_ONCE(lock->held))
			if (++tries > 2000)	/* the holder may have a lower priority */
				(void)(tries % 16 ? sched_yield() : usleep(1));
}

#define DEFINE_SPINLOCK(name)	spinlock_t name = {}
#define spin_lock_init(lock)	((lock)->held = 0)
#define spin_unlock(lock)	smp_store_release(&(lock)->held, 0)
#define spin_lock_irqsave(lock, flags)		((flags) = 0, spin_lock(lock))
#define spin_unlock_irqrestore(lock, flags)	((void)(flags), spin_unlock(lock))

#define might_sleep()		((void)0)
#define cond_resched()		((void)0)

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD(name)		struct list_head name = { &(name), &(name) }
#define list_entry(node, type, member)		container_of(node, type, member)
#define list_first_entry(head, type, member)	list_entry((head)->next, type, member)
#define list_last_entry(head, type, member)	list_entry((head)->prev, type, member)

#define list_for_each_entry_safe(pos, following, head, member)				\
	for (struct list_head *__at = (head)->next, *__next;				\
	     __at != (head) && ((pos) = list_entry(__at, __typeof__(*(pos)), member),	\
				(following) = NULL, (void)(following), __next = __at->next); \
	     __at = __next)

#define list_for_each_entry(pos, head, member)						\
	for (struct list_head *__at = (head)->next;					\
	     __at != (head) && ((pos) = list_entry(__at, __typeof__(*(pos)), member));	\
	     __at = __at->next)

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add(struct list_head *node, struct list_head *after)
{
	*node = (struct list_head){ after->next, after };
	node->next->prev = node;
	after->next = node;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	list_add(node, head->prev);
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
}

#endif
