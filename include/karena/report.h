/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Who holds memory: the report, and what feeds it. debugfs shows the same tables
 * and takes the same commands. docs/report.md has the format.
 */
#ifndef _KARENA_REPORT_H
#define _KARENA_REPORT_H

#include <karena/heap.h>

/**
 * enum ka_report_part - A table of the report.
 * @KA_REPORT_SUMMARY: A line for each heap.
 * @KA_REPORT_CLASSES: For each size class that a heap uses.
 * @KA_REPORT_SITES: For each function that has live objects in a tracked heap.
 * @KA_REPORT_CONTAINERS: For each published container.
 * @KA_REPORT_CHECKPOINTS: For each of the last 256 checkpoints.
 * @KA_REPORT_PARTS: How many tables there are.
 */
enum ka_report_part {
	KA_REPORT_SUMMARY,
	KA_REPORT_CLASSES,
	KA_REPORT_SITES,
	KA_REPORT_CONTAINERS,
	KA_REPORT_CHECKPOINTS,
	KA_REPORT_PARTS,
};

typedef void ka_line_fn(const char *line, void *ctx);

/**
 * ka_report() - Write out one table, a line at a time.
 * @part: Which.
 * @fn: Gets each line, without its newline; or %NULL to log them. It may
 *	allocate, but must not create, empty or destroy a heap, or call this header.
 * @ctx: For @fn.
 *
 * Context: May sleep.
 * Return: 0, -EINVAL for no such table, or -ENOMEM.
 */
int ka_report(enum ka_report_part part, ka_line_fn *fn, void *ctx);

/**
 * ka_control() - Carry out one command, as debugfs's control file would.
 * @command: Such as ``limit requests 4M``.
 *
 * Context: May sleep.
 * Return: 0; or, after logging why and changing nothing, -EINVAL, -ERANGE, or
 * -ENOENT for an unknown heap.
 */
int __must_check ka_control(const char *command);

/**
 * ka_heap_track() - Start or stop recording who allocates each object.
 * @heap: The heap, which may be in use. Its older objects count as untracked.
 * @on: Stopping forgets all that was recorded.
 *
 * Each allocation then unwinds the stack, and takes a record from kmalloc().
 *
 * Context: May sleep.
 */
void ka_heap_track(struct ka_heap *heap, bool on);

/**
 * ka_checkpoint() - Mark a moment, such as "device reset", for the report to compare with.
 * @name: As for a heap. It is copied, and need not be unique.
 *
 * Context: May sleep.
 * Return: 0, or -EINVAL after logging what is wrong with the name.
 */
int ka_checkpoint(const char *name);

/**
 * ka_publish_bytes() - Put two numbers in the report, or bring them up to date.
 * @heap: The heap to list them under. They go when it does.
 * @name: As for a heap. It is copied.
 * @used: The bytes that hold something.
 * @allocated: The bytes that were taken for that.
 * @gfp: For a record, the first time that a name is used.
 *
 * Context: Any.
 * Return: 0, -EINVAL for a bad name, -ENOSPC past 1,024 names in a heap, or -ENOMEM.
 */
int ka_publish_bytes(struct ka_heap *heap, const char *name, size_t used, size_t allocated,
		     gfp_t gfp);

/**
 * ka_publish() - Put a container's size in the report. No pointer to it is kept.
 * @heap: As for ka_publish_bytes().
 * @name: As for ka_publish_bytes().
 * @type: The name in the container's definition.
 * @container: A pointer to it.
 * @gfp: As for ka_publish_bytes().
 *
 * Context: Any.
 * Return: As ka_publish_bytes().
 */
#define ka_publish(heap, name, type, container, gfp) ({				\
	const struct type *__ka_published = (container);			\
										\
	ka_publish_bytes(heap, name, type##_used_size(__ka_published),		\
			 type##_allocated_size(__ka_published), gfp);		\
})

/**
 * ka_unpublish() - Take a name out of the report, if it is there.
 * @heap: The heap that it is listed under.
 * @name: The name.
 *
 * Context: May sleep.
 */
void ka_unpublish(struct ka_heap *heap, const char *name);

#endif
