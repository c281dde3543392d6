// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Running a test case. */
#include <kunit/test.h>

#include <setjmp.h>
#include <stdlib.h>

struct scrap {
	struct scrap *next;
	max_align_t bytes[];
};

struct kunit_suite *kunit_suites;
bool kunit_quiet;

static struct kunit_suite **last_suite = &kunit_suites;
static enum kunit_status outcome;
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

	WRITE_ONCE(outcome, KUNIT_FAILURE);
	if (kunit_quiet)
		return;
	printf("%s:%d: ", file, line);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
}

void kunit_leave(const char *skip_reason)
{
	if (skip_reason && outcome == KUNIT_SUCCESS)
		outcome = KUNIT_SKIPPED;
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
		outcome = KUNIT_FAILURE;
	return outcome == KUNIT_SUCCESS;
}

enum kunit_status kunit_run(const struct kunit_suite *suite, const struct kunit_case *one)
{
	struct kunit test = { .name = one->name };

	outcome = KUNIT_SUCCESS;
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
