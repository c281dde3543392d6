// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Starting libkarena: reading its environment variables, and creating the default heap. */
#include "init.h"

#include <stdlib.h>
#include <unistd.h>

bool ka_started;

static bool environment_says(const char *name)
{
	const char *value = secure_getenv(name);

	if (!value || !*value || !strcmp(value, "0"))
		return false;
	if (!strcmp(value, "1"))
		return true;
	pr_err("%s must be 0 or 1, not \"%s\"\n", name, value);
	_exit(EXIT_FAILURE);
}

/* Called while there is one thread: by a constructor, or by the first malloc(). */
void ka_start(void)
{
	ka_started = true;
	ka_force_system = environment_says("KARENA_FORCE_SYSTEM");
	ka_track_all = environment_says("KARENA_TRACK");
	ka_sanitizers_init();
	ka_threads_init();
	if (ka_heaps_init())
		ka_warn("no memory for the default heap");
}
