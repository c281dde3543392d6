// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Runs the registered suites, or those whose "suite.case" holds the first argument. */
#include <kunit/test.h>

#include <setjmp.h>
#include <stdlib.h>

enum outcome { PASSED, FAILED, SKIPPED, OUTCOMES };

struct scrap {
	struct scrap *next;
	max_align_t bytes[];
};

static struct kunit_suite *suites, **last_suite = &suites;
static enum outcome outcome;
static struct scrap *scraps;
static jmp_buf way_out;

void kunit_register(struct kunit_suite *suite)
{
	*last_suite = suite;
	last_suite = &suite->next;
}

void kunit_failed(const char *file, int line, const char *fmt, ...)
{
	va_list args;

	printf("%s:%d: ", file, line);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	WRITE_ONCE(outcome, FAILED);
}

void kunit_leave(const char *skip_reason)
{
	if (skip_reason && outcome == PASSED)
		outcome = SKIPPED;
	longjmp(way_out, 1);
}

void *kunit_kzalloc(struct kunit *test, size_t size, gfp_t gfp)
{
	struct scrap *scrap = calloc(1, sizeof(*scrap) + size);

	if (!scrap)
		return NULL;
	scrap->next = scraps;
	scraps = scrap;
	return scrap->bytes;
}

static void attempt(void (*step)(struct kunit *test), struct kunit *test)
{
	if (step && !setjmp(way_out))
		step(test);
}

static bool set_up(const struct kunit_suite *suite, struct kunit *test)
{
	if (setjmp(way_out))
		return false;
	if (suite->init && suite->init(test))
		outcome = FAILED;
	return outcome == PASSED;
}

static enum outcome run(const struct kunit_suite *suite, const struct kunit_case *one)
{
	struct kunit test = { .name = one->name };

	outcome = PASSED;
	if (set_up(suite, &test)) {
		attempt(one->run_case, &test);
		attempt(suite->exit, &test);
	}
	while (scraps) {
		struct scrap *scrap = scraps;

		scraps = scrap->next;
		free(scrap);
	}
	return outcome;
}

int main(int argc, char **argv)
{
	unsigned int count[OUTCOMES] = {};
	char name[256];

	setlinebuf(stdout);
	for (const struct kunit_suite *suite = suites; suite; suite = suite->next) {
		for (const struct kunit_case *one = suite->test_cases; one->name; one++) {
			snprintf(name, sizeof(name), "%s.%s", suite->name, one->name);
			if (argc > 1 && !strstr(name, argv[1]))
				continue;
			count[run(suite, one)]++;
			if (outcome == FAILED)
				printf("not ok %s\n", name);
		}
	}
	printf("%u passed, %u failed, %u skipped\n", count[PASSED], count[FAILED], count[SKIPPED]);
	return count[FAILED] || !count[PASSED];
}
