// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * PROGRAM [--fail-each] [WORD]: run the suites, or the cases whose "suite.case" has WORD.
 * A case fails if karena logs a leak, and a suite fails if it leaves a heap or an object behind.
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

static struct {
	const char *word;
	bool fail_each;
	unsigned int count[KUNIT_SKIPPED + 1];
	unsigned long failures;
} run;

static enum kunit_status run_case(const struct kunit_suite *suite, const struct kunit_case *one)
{
	const unsigned long leaks = ka_leaks_logged();
	enum kunit_status status = kunit_run(suite, one);

	if (ka_leaks_logged() != leaks)
		status = KUNIT_FAILURE;
	kunit_quiet = run.fail_each && status == KUNIT_SUCCESS;
	if (kunit_quiet && !survives_each_failure(suite, one, &run.failures))
		status = KUNIT_FAILURE;
	kunit_quiet = false;
	return status;
}

/* A case may leave something for a later one to free, so leaks are judged at the suite's end. */
static void run_suite(const struct kunit_suite *suite)
{
	const size_t before = heaps_and_objects();
	const char *leaker = NULL;
	char name[256];

	for (const struct kunit_case *one = suite->test_cases; one->name; one++) {
		enum kunit_status status;

		snprintf(name, sizeof(name), "%s.%s", suite->name, one->name);
		if (!strstr(name, run.word))
			continue;
		status = run_case(suite, one);
		run.count[status]++;
		if (status == KUNIT_FAILURE)
			printf("not ok %s\n", name);
		leaker = heaps_and_objects() > before ? leaker ?: one->name : NULL;
	}
	if (leaker) {
		printf("leak: a heap or an object is left since %s\n", leaker);
		printf("not ok %s\n", suite->name);
		run.count[KUNIT_FAILURE]++;
	}
}

int main(int argc, char **argv)
{
	run.fail_each = argc > 1 && !strcmp(argv[1], "--fail-each");
	run.word = argv[1 + run.fail_each] ?: "";
	setlinebuf(stdout);
	for (const struct kunit_suite *suite = kunit_suites; suite; suite = suite->next)
		run_suite(suite);
	if (run.fail_each)
		printf("%lu allocations failed in turn\n", run.failures);
	printf("%u passed, %u failed, %u skipped\n",
	       run.count[KUNIT_SUCCESS], run.count[KUNIT_FAILURE], run.count[KUNIT_SKIPPED]);
	return run.count[KUNIT_FAILURE] || !run.count[KUNIT_SUCCESS];
}
