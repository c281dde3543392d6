/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The report layer: the calls of <karena/report.h> that people use to look at running heaps.
 * debugfs is a thin wrapper around them, and docs/report.md is their manual.
 *
 *	control.c		commands in text
 *	tables.c		the tables
 *	checkpoint.c		checkpoints, and the sizes that owners publish
 */
#ifndef KA_REPORT_H
#define KA_REPORT_H

#include "../heap/heap.h"

#pragma GCC visibility push(hidden)

#define KA_CHECKPOINTS	256

struct ka_checkpoint {
	u64 ns;
	char name[KA_NAME_MAX + 1];
};

/* A ring of the latest, and how many there have ever been. Both are under ka_heaps_mutex. */
extern struct ka_checkpoint ka_checkpoints[KA_CHECKPOINTS];
extern unsigned long ka_nr_checkpoints;

#pragma GCC visibility pop

#endif
