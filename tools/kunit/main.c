// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * PROGRAM [--fail-each] [WORD]: run the suites, or the cases whose "suite.case" has WORD.
 *
 * With --fail-each, a case that passes is run again once for each of its allocations,
 * with that one failing. Its expectations then do not count: it must only not leak.
 */
#include <kunit/test.h>

#include <karena/misuse.h>
#include <karena/report.h>

static void count_line(const char *line, void *held)
{
	size_t objects;

	if (sscanf(line, "%*s %*s %zu", &objects) == 1)
		*(size_t *)held += 1 + objects;
}

static size_t heaps_and_objects(void)
{
	size_t held = 0;

	ka_report(KA_REPORT_SUMMARY, count_line, &held);
	return held;
}

/* Round 0 has no failure. */
static bool survives_each_failure(const struct kunit_suite *suite, const struct kunit_case *one,
				  unsigned long *failures)
{
	for (unsigned long n = 0; ; n++, ++*failures) {
		const size_t before = heaps_and_objects();
		struct ka_trap trap;
		bool unreached;

		ka_trap_begin(&trap);
		ka_fail_anywhere(n);
		kunit_run(suite, one);
		unreached = ka_fail_anywhere(0);
		ka_trap_end(&trap);
		if (trap.count || heaps_and_objects() > before) {
			if (n)
				printf("with allocation %lu failing: ", n);
			puts(trap.count ? trap.message : "leak: a heap or an object is left");
			return false;
		}
		if (unreached) {
			--*failures;
			return true;
		}
	}
}

int main(int argc, char **argv)
{
	const bool fail_each = argc > 1 && !strcmp(argv[1], "--fail-each");
	const char *word = argv[1 + fail_each] ?: "";
	unsigned int count[KUNIT_SKIPPED + 1] = {};
	unsigned long failures = 0;
	enum kunit_status status;
	char name[256];

	setlinebuf(stdout);
	for (const struct kunit_suite *suite = kunit_suites; suite; suite = suite->next) {
		for (const struct kunit_case *one = suite->test_cases; one->name; one++) {
			snprintf(name, sizeof(name), "%s.%s", suite->name, one->name);
			if (!strstr(name, word))
				continue;
			status = kunit_run(suite, one);
			kunit_quiet = fail_each && status == KUNIT_SUCCESS;
			if (kunit_quiet && !survives_each_failure(suite, one, &failures))
				status = KUNIT_FAILURE;
			kunit_quiet = false;
			count[status]++;
			if (status == KUNIT_FAILURE)
				printf("not ok %s\n", name);
		}
	}
	if (fail_each)
		printf("%lu allocations failed in turn\n", failures);
	printf("%u passed, %u failed, %u skipped\n",
	       count[KUNIT_SUCCESS], count[KUNIT_FAILURE], count[KUNIT_SKIPPED]);
	return count[KUNIT_FAILURE] || !count[KUNIT_SUCCESS];
}
