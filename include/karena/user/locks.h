/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Atomic counters and locks, for <karena/user/basics.h>. */
#ifndef _KARENA_USER_LOCKS_H
#define _KARENA_USER_LOCKS_H

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>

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
#define mutex_trylock(lock)	(!pthread_mutex_trylock(&(lock)->posix))
#define mutex_destroy(lock)	pthread_mutex_destroy(&(lock)->posix)
#define mutex_unlock(lock)	pthread_mutex_unlock(&(lock)->posix)

/* Not a mutex: a fork() holds hundreds of these, and TSan can follow only 64 mutexes. */
typedef struct {
	int held;
} spinlock_t;

/* poll() sets errno and is a cancellation point. Taking a lock must do neither. */
static inline void __ka_sleep_briefly(void)
{
	const int saved_errno = errno;
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	poll(NULL, 0, 1);
	pthread_setcancelstate(state, &state);
	errno = saved_errno;
}

/* One step of waiting for another thread: spin, then yield, and sleep if it has a low priority. */
static inline void __ka_back_off(unsigned int tries)
{
	if (tries <= 2000)
		return;
	if (tries % 64)
		sched_yield();
	else
		__ka_sleep_briefly();
}

static inline void spin_lock(spinlock_t *lock)
{
	for (unsigned int tries = 0; __atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE);)
		while (READ_ONCE(lock->held))
			__ka_back_off(++tries);
}

#define DEFINE_SPINLOCK(name)	spinlock_t name = {}
#define spin_lock_init(lock)	((lock)->held = 0)
#define spin_unlock(lock)	smp_store_release(&(lock)->held, 0)
#define spin_lock_irqsave(lock, flags)		((flags) = 0, spin_lock(lock))
#define spin_unlock_irqrestore(lock, flags)	((void)(flags), spin_unlock(lock))
#define spin_lock_bh(lock)	spin_lock(lock)
#define spin_unlock_bh(lock)	spin_unlock(lock)
#define spin_lock_irq(lock)	spin_lock(lock)
#define spin_unlock_irq(lock)	spin_unlock(lock)

typedef spinlock_t raw_spinlock_t;

#define DEFINE_RAW_SPINLOCK(name)	DEFINE_SPINLOCK(name)
#define raw_spin_lock_init(lock)	spin_lock_init(lock)
#define raw_spin_lock(lock)		spin_lock(lock)
#define raw_spin_unlock(lock)		spin_unlock(lock)
#define raw_spin_lock_irqsave(lock, flags)	spin_lock_irqsave(lock, flags)
#define raw_spin_unlock_irqrestore(lock, flags)	spin_unlock_irqrestore(lock, flags)

static inline bool __ka_mutex_is_locked(const void *mutex)
{
	struct mutex *lock = (struct mutex *)mutex;

	return !mutex_trylock(lock) || mutex_unlock(lock);
}

static inline bool __ka_spin_is_locked(const void *lock)
{
	return READ_ONCE(((const spinlock_t *)lock)->held);
}

/* Under ASan, this traps if nobody holds @lock. */
#define lockdep_assert_held(lock) do {							\
	if (KA_SANITIZED && !(__builtin_types_compatible_p(__typeof__(*(lock)), struct mutex) ? \
			      __ka_mutex_is_locked(lock) : __ka_spin_is_locked(lock)))	\
		__builtin_trap();							\
} while (0)

#endif
