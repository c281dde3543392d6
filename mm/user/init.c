// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Starting libkarena, and the small things that the C library supplies. */
#include "../internal.h"

#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

bool ka_started;

u64 ka_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

u64 ka_random(void)
{
	u64 value;

	if (getentropy(&value, sizeof(value)))
		ka_complain("getentropy() failed");
	return value;
}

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
		ka_complain("no memory for the default heap");
}
