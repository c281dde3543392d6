// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Messages, which may be written from inside malloc(). stdio would take the stream's
 * lock and might allocate, and write() is a cancellation point, so this uses neither.
 */
#include "../internal.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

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

void ka_complain(const char *message)
{
	pr_err("%s\n", message);
	abort();
}
