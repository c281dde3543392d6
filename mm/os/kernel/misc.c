// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The small primitives of ../platform.h: symbol names, the time, random numbers and warnings. */
#include "../platform.h"

#include <linux/random.h>
#include <linux/ratelimit.h>
#include <linux/timekeeping.h>

/* Without kallsyms, %pB would print the address. */
void ka_symbol_name(char *text, size_t size, unsigned long address)
{
	snprintf(text, size, "%pB", (void *)address);
	if (isdigit(*text))
		strscpy(text, "?", size);
}

u64 ka_now_ns(void)
{
	return ktime_get_boottime_ns();
}

u64 ka_random(void)
{
	return get_random_u64();
}

void ka_warn(const char *message)
{
	WARN_RATELIMIT(true, pr_fmt("%s\n"), message);
}

/* These do not go through ka_warn_misuse(), which takes a lock. */
void __ka_check_context(void)
{
	WARN_ONCE(in_nmi(), pr_fmt("heaps cannot be used in NMI context\n"));
	WARN_ONCE(IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible(),
		  pr_fmt("on PREEMPT_RT, heaps need preemption and interrupts on\n"));
}
EXPORT_SYMBOL_KARENA(__ka_check_context);
