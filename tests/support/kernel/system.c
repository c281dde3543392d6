// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Failing what karena asks of the slab and page allocators, with the kernel's own fail-nth. */
#include "../support.h"

#ifdef CONFIG_FAULT_INJECTION
#define countdown	(current->fail_nth)
#else
static unsigned int countdown;
#endif

void need_system_failures(struct kunit *test)
{
	if (!IS_ENABLED(CONFIG_FAILSLAB) || !IS_ENABLED(CONFIG_FAIL_PAGE_ALLOC))
		kunit_skip(test, "needs FAILSLAB and FAIL_PAGE_ALLOC");
	shell(test, "cd /sys/kernel/debug; echo 0 >fail_page_alloc/min-order");
	shell(test, "cd /sys/kernel/debug; echo 0 | tee fail*/verbose fail*/ignore-gfp-wait");
}

void fail_system_nth(unsigned int n, bool and_later_ones)
{
	WRITE_ONCE(countdown, n);
}

bool fail_system_stop(void)
{
	return !xchg(&countdown, 0);
}
