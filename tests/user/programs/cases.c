// SPDX-License-Identifier: GPL-2.0 OR MIT
/* PROGRAM CASE: run one case. Also the helpers that cases share. */
#include "cases.h"

#include <fcntl.h>

static struct {
	const char *name;
	void (*run)(void);
} cases[64];
static size_t nr_cases;

void require(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	dprintf(STDERR_FILENO, "%s:%d: expected %s\n", file, line, text);
	_exit(1);
}

void offer(const char *name, void (*run)(void))
{
	REQUIRE(nr_cases < ARRAY_SIZE(cases));
	cases[nr_cases].name = name;
	cases[nr_cases++].run = run;
}

pthread_t start_thread(void *(*fn)(void *arg), void *arg)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, fn, arg));
	return thread;
}

/* Without stdio, which would allocate. */
size_t status_bytes(const char *field)
{
	const int fd = open("/proc/self/status", O_RDONLY);
	char text[8192] = {};

	REQUIRE(read(fd, text, sizeof(text) - 1) > 0 && strstr(text, field));
	close(fd);
	return strtoul(strstr(text, field) + strlen(field) + 1, NULL, 10) * KIB;
}

void use_every_size(void)
{
	for (size_t size = 24; size < 20 * MIB; size *= 5) {
		void *ptr = resize(get(size), 2 * size);

		REQUIRE(ptr);
		put(ptr);
	}
	put(get_aligned(100, MIB));
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < nr_cases; i++) {
		if (!strcmp(cases[i].name, argv[1])) {
			cases[i].run();
			return 0;
		}
	}
	fputs("there is no such case\n", stderr);
	return 2;
}
