// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Warnings of misuse. Every layer reports a caller's mistake through ka_warn_misuse(). If the
 * calling task has set a trap, as a test does, the message goes there instead of to the log.
 */
#include "base.h"

static atomic_long_t leaks_logged;

void ka_trap_begin(struct ka_trap *trap)
{
	*trap = (struct ka_trap){};
	ka_task_push(KA_TRAP_STACK, &trap->frame);
}
EXPORT_SYMBOL_KARENA(ka_trap_begin);

enum ka_misuse ka_trap_end(struct ka_trap *trap)
{
	ka_task_pop(KA_TRAP_STACK, &trap->frame);
	return trap->kind;
}
EXPORT_SYMBOL_KARENA(ka_trap_end);

void ka_warn_misuse(enum ka_misuse kind, const char *fmt, ...)
{
	struct ka_task_frame *top = ka_task_top(KA_TRAP_STACK);
	struct ka_trap *trap = top ? container_of(top, struct ka_trap, frame) : NULL;
	char message[KA_MESSAGE_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(trap ? trap->message : message, KA_MESSAGE_MAX, fmt, args);
	va_end(args);

	if (trap) {
		trap->count++;
		trap->kind = kind;
	} else if (kind == KA_MISUSE_LEAK) {
		atomic_long_inc(&leaks_logged);
		pr_err("%s\n", message);
	} else {
		ka_warn(message);
	}
}
EXPORT_SYMBOL_KARENA(ka_warn_misuse);

unsigned long ka_leaks_logged(void)
{
	return atomic_long_read(&leaks_logged);
}
EXPORT_SYMBOL_KARENA(ka_leaks_logged);

void __ka_warn_range(const char *call, size_t at, size_t n, size_t len)
{
	if (n <= 1)
		ka_warn_misuse(KA_MISUSE_RANGE, "%s: index %zd is out of range for length %zu",
			       call, at, len);
	else
		ka_warn_misuse(KA_MISUSE_RANGE, "%s: %zu from index %zd do not fit length %zu",
			       call, n, at, len);
}
EXPORT_SYMBOL_KARENA(__ka_warn_range);

/* For @n objects, which may be none, that are found to have been passed to kfree(). */
void ka_warn_kfrees(const char *heap_name, unsigned int n)
{
	if (unlikely(n))
		ka_warn_misuse(KA_MISUSE_KFREE,
			       "heap \"%s\": %u of its objects went to kfree(); tracking shows who",
			       heap_name, n);
}
