/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A call that misuses karena is refused. The kernel warns, and userspace aborts.
 * A test can set a trap, which catches the calling task's warnings instead.
 */
#ifndef _KARENA_MISUSE_H
#define _KARENA_MISUSE_H

#include <karena/internal/task.h>

/**
 * enum ka_misuse - What a caller did wrong.
 * @KA_MISUSE_NONE: Nothing.
 * @KA_MISUSE_DOUBLE_FREE: Passed an object that is already free.
 * @KA_MISUSE_INTERIOR: Passed a pointer into an object, not to its start.
 * @KA_MISUSE_FOREIGN: Passed a pointer that no heap allocated.
 * @KA_MISUSE_WRONG_HEAP: Passed another heap's object.
 * @KA_MISUSE_DEFAULT_HEAP: Passed the default heap to ka_free_all() or ka_heap_destroy().
 * @KA_MISUSE_MARK: Rewound an arena to an invalid mark, or to another arena's mark.
 * @KA_MISUSE_RANGE: Passed an index or a range that is not valid for the container.
 * @KA_MISUSE_STORAGE: Used an arena container that has no arena, moved or swapped between
 *	arenas, adopted from an unsuitable donor, or added an array's own elements when it
 *	has a destroy hook but no copy hook.
 * @KA_MISUSE_KEY: Changed a key while it was in a set or a map.
 * @KA_MISUSE_LEAK: Destroyed a heap with live objects. This is only logged.
 * @KA_MISUSE_KFREE: Passed an object to kfree() or a related function.
 * @KA_MISUSE_LOOP: Changed a container in a way that a loop over it does not allow.
 * @KA_MISUSE_CALLBACK: Made a call from a container's callback that the callback may not make.
 * @KA_MISUSE_CACHE: Passed an object cache an object that is not its own, or flags that it
 *	cannot honour.
 */
enum ka_misuse {
	KA_MISUSE_NONE,
	KA_MISUSE_DOUBLE_FREE,
	KA_MISUSE_INTERIOR,
	KA_MISUSE_FOREIGN,
	KA_MISUSE_WRONG_HEAP,
	KA_MISUSE_DEFAULT_HEAP,
	KA_MISUSE_MARK,
	KA_MISUSE_RANGE,
	KA_MISUSE_STORAGE,
	KA_MISUSE_KEY,
	KA_MISUSE_LEAK,
	KA_MISUSE_KFREE,
	KA_MISUSE_LOOP,
	KA_MISUSE_CALLBACK,
	KA_MISUSE_CACHE,
};

/* The size of a buffer for a misuse warning. */
#define KA_MESSAGE_MAX	224

/**
 * struct ka_trap - Catches one task's misuse warnings, for a test to examine.
 * @count: The number of warnings caught.
 * @kind: The kind of the last warning.
 * @message: The text of the last warning.
 */
struct ka_trap {
	unsigned int count;
	enum ka_misuse kind;
	char message[KA_MESSAGE_MAX];
	/* private: */
	struct ka_task_frame frame;
};

/**
 * ka_trap_begin() - Catch this task's misuse warnings until ka_trap_end().
 * @trap: Needs no initialisation. Traps nest, and only the newest one catches a warning.
 *
 * Context: Task. Warnings from interrupts are never caught.
 */
void ka_trap_begin(struct ka_trap *trap);

/**
 * ka_trap_end() - Stop catching misuse warnings.
 * @trap: As passed to ka_trap_begin().
 *
 * Context: Task.
 * Return: The kind of the last warning caught, or %KA_MISUSE_NONE.
 */
enum ka_misuse ka_trap_end(struct ka_trap *trap);

/**
 * ka_leaks_logged() - Count the leak messages that no trap has caught.
 *
 * Context: Any.
 * Return: Their number since karena was loaded.
 */
unsigned long ka_leaks_logged(void);

__printf(2, 3) void ka_warn_misuse(enum ka_misuse kind, const char *fmt, ...);
__attribute__((__cold__)) void __ka_warn_range(const char *call, size_t at, size_t n, size_t len);

/* Are the @n elements from @at among the first @len? If not, warn and name @call. */
static __always_inline bool ka_check_range(const char *call, size_t at, size_t n, size_t len)
{
	if (ka_likely(__builtin_constant_p(n) && n == 1 ? at < len : at <= len && n <= len - at))
		return true;
	__ka_warn_range(call, at, n, len);
	return false;
}

#endif
