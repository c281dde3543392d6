/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The module's logic: named routes, each a list of hops. It builds in userspace too. */
#ifndef TABLE_H
#define TABLE_H

#include <karena/basics.h>

struct table;

struct table *__must_check table_create(void);
void table_destroy(struct table *table);

/* Append a hop to the route of this name, which is made if it is new. */
int __must_check table_add_hop(struct table *table, const char *name, u32 hop);
/* How many hops the route has, or -ENOENT. */
int table_hops(struct table *table, const char *name);

#endif
