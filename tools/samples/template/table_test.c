// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Set up in .init and clean up in .exit, which also runs after a failed assertion. */
#include <kunit/test.h>

#include "table.h"

static int make_table(struct kunit *test)
{
	test->priv = table_create();
	return PTR_ERR_OR_ZERO(test->priv);
}

static void drop_table(struct kunit *test)
{
	if (!IS_ERR_OR_NULL(test->priv))
		table_destroy(test->priv);
}

static void an_unknown_route_has_no_hops(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, table_hops(test->priv, "nowhere"), -ENOENT);
}

static void hops_go_to_their_own_route(struct kunit *test)
{
	char name[16];

	for (int i = 0; i < 200; i++) {
		snprintf(name, sizeof(name), "route %d", i % 20);
		KUNIT_ASSERT_EQ(test, table_add_hop(test->priv, name, i), 0);
	}
	KUNIT_EXPECT_EQ(test, table_hops(test->priv, "route 7"), 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_unknown_route_has_no_hops),
	KUNIT_CASE(hops_go_to_their_own_route),
	{}
};

static struct kunit_suite table_suite = {
	.name = "routes-table",
	.init = make_table,
	.exit = drop_table,
	.test_cases = cases,
};

kunit_test_suite(table_suite);
