// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What only the kernel runs. Keep it thin, and the logic in files of its own. */
#include <linux/module.h>

#include "table.h"

static struct table *table;

static int __init routes_init(void)
{
	int err;

	table = table_create();
	if (IS_ERR(table))
		return PTR_ERR(table);
	err = table_add_hop(table, "home", 1);
	if (err)
		table_destroy(table);
	else
		pr_info("routes: home is %d hop away\n", table_hops(table, "home"));
	return err;
}

static void __exit routes_exit(void)
{
	table_destroy(table);
}

module_init(routes_init);
module_exit(routes_exit);
MODULE_DESCRIPTION("A template for modules that use karena");
MODULE_LICENSE("Dual MIT/GPL");
