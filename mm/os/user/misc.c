// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The small primitives of ../platform.h: the time, random numbers and messages.
 *
 * A message may be written from inside malloc(). stdio would take the stream's lock and
 * might allocate, and write() is a cancellation point, so this uses the system call.
 */
#include "../platform.h"

#include <stdlib.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__thread bool ka_forking __ka_initial_exec;

static void write_all(const char *text, size_t len)
{
	while (len) {
		const long done = syscall(SYS_write, STDERR_FILENO, text, len);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return;
		text += done;
		len -= done;
	}
}

/* @fmt ends with a newline, which a line that is cut short keeps. */
void ka_print(const char *fmt, ...)
{
	const int saved_errno = errno;
	char line[2 * KA_MESSAGE_MAX];
	va_list args;
	int len;

	va_start(args, fmt);
	len = clamp(vsnprintf(line, sizeof(line), fmt, args), 1, (int)sizeof(line));
	va_end(args);
	line[len - 1] = '\n';
	write_all(line, len);
	errno = saved_errno;
}

void ka_warn(const char *message)
{
	pr_err("%s\n", message);
	abort();
}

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
		ka_warn("getentropy() failed");
	return value;
}
