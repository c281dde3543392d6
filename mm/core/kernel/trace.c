// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The tracepoints. The fast paths have none, so they are turned off in every heap while
 * karena_alloc or karena_free is enabled.
 */
#include "../core.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static unsigned int nr_on;	/* under the kernel's tracepoints_mutex */

int ka_trace_callers_on(void)
{
	ka_want_callers(1);
	return 0;
}

void ka_trace_callers_off(void)
{
	ka_want_callers(-1);
}

int ka_trace_on(void)
{
	ka_bypass_all(KA_BYPASS_TRACE, ++nr_on);
	return ka_trace_callers_on();
}

void ka_trace_off(void)
{
	ka_bypass_all(KA_BYPASS_TRACE, --nr_on);
	ka_trace_callers_off();
}
