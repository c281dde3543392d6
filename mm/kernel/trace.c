// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The tracepoints. Those for single objects watch every heap while they are on. */
#include "../internal.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static unsigned int nr_on;	/* under the kernel's tracepoints_mutex */

int ka_trace_on(void)
{
	ka_watch_all(KA_WATCH_TRACE, ++nr_on);
	return 0;
}

void ka_trace_off(void)
{
	ka_watch_all(KA_WATCH_TRACE, --nr_on);
}
