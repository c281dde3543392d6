// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * libFuzzer's way into the model tests. The first byte picks a test from the
 * suites that $SUITES matches, and the rest make its random choices.
 */
#include "../support/support.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "fuzz.h"

static struct model_test {
	const struct kunit_suite *suite;
	const struct kunit_case *one;
} tests[256];
static size_t nr_tests;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	setlinebuf(stdout);
	for (const struct kunit_suite *suite = kunit_suites; suite; suite = suite->next)
		for (const struct kunit_case *one = suite->test_cases; one->name; one++)
			if (strstr(one->name, "matches_a_model") &&
			    !fnmatch(getenv("SUITES") ?: "*", suite->name, FNM_EXTMATCH))
				tests[nr_tests++] = (struct model_test){ suite, one };
	if (!nr_tests)
		abort();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t len)
{
	if (len) {
		const struct model_test *test = &tests[bytes[0] % nr_tests];

		script = (struct script){ bytes + 1, len - 1 };
		if (kunit_run(test->suite, test->one) != KUNIT_SUCCESS)
			abort();
	}
	return 0;
}
