// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Runs the registered suites, or those whose "suite.case" holds the first argument. */
#include <kunit/test.h>

int main(int argc, char **argv)
{
	unsigned int count[KUNIT_SKIPPED + 1] = {};
	enum kunit_status status;
	char name[256];

	setlinebuf(stdout);
	for (const struct kunit_suite *suite = kunit_suites; suite; suite = suite->next) {
		for (const struct kunit_case *one = suite->test_cases; one->name; one++) {
			snprintf(name, sizeof(name), "%s.%s", suite->name, one->name);
			if (argc > 1 && !strstr(name, argv[1]))
				continue;
			status = kunit_run(suite, one);
			count[status]++;
			if (status == KUNIT_FAILURE)
				printf("not ok %s\n", name);
		}
	}
	printf("%u passed, %u failed, %u skipped\n",
	       count[KUNIT_SUCCESS], count[KUNIT_FAILURE], count[KUNIT_SKIPPED]);
	return count[KUNIT_FAILURE] || !count[KUNIT_SUCCESS];
}
