/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The report, which is a set of tables of memory use, and the functions that supply its data.
 * debugfs has the same tables and commands. docs/report.md has the format.
 */
#ifndef _KARENA_REPORT_H
#define _KARENA_REPORT_H

#include <karena/heap.h>

/**
 * enum ka_report_part - A table of the report.
 * @KA_REPORT_SUMMARY: A line for each heap.
 * @KA_REPORT_CLASSES: A line for each size class that a heap uses.
 * @KA_REPORT_SITES: A line for each function that has live objects in a tracked heap.
 * @KA_REPORT_CONTAINERS: A line for each container that was passed to ka_publish().
 * @KA_REPORT_CHECKPOINTS: A line for each of the last 256 checkpoints.
 * @KA_REPORT_CACHES: A line for each object cache.
 * @KA_REPORT_PARTS: The number of tables.
 */
enum ka_report_part {
	KA_REPORT_SUMMARY,
	KA_REPORT_CLASSES,
	KA_REPORT_SITES,
	KA_REPORT_CONTAINERS,
	KA_REPORT_CHECKPOINTS,
	KA_REPORT_CACHES,
	KA_REPORT_PARTS,
};

typedef void ka_line_fn(const char *line, void *ctx);

/**
 * ka_report() - Write out one table, a line at a time.
 * @part: The table.
 * @fn: Called with each line, without its newline; or %NULL to log the lines. It may
 *	allocate. It must not create or destroy a heap, call ka_free_all(), or call
 *	any function in this header.
 * @ctx: Passed to @fn.
 *
 * Context: May sleep.
 * Return: 0, -EINVAL for an invalid @part, or -ENOMEM.
 */
int ka_report(enum ka_report_part part, ka_line_fn *fn, void *ctx);

/**
 * ka_control() - Run one command, as a write to the control file in debugfs does.
 * @command: For example, ``limit requests 4M``. A leading byte-order mark is refused.
 *
 * Context: May sleep.
 * Return: 0, -EINVAL, -ERANGE, or -ENOENT for an unknown heap. A command that fails
 * logs the reason, and changes nothing.
 */
int __must_check ka_control(const char *command);

/**
 * ka_heap_track() - Start or stop recording the caller of each allocation.
 * @heap: The heap, which may be in use. Objects that it already has are listed as untracked.
 * @on: True to start. False stops tracking, and discards the records.
 *
 * While tracking is on, each allocation takes the slow path, and allocates a record with
 * kmalloc(). The caller is identified by its return address. What a container's copy hook
 * allocates is attributed to the caller of the container's function.
 *
 * Context: May sleep.
 */
void ka_heap_track(struct ka_heap *heap, bool on);

/**
 * ka_checkpoint() - Save the current sizes, for the report to compare later sizes with.
 * @name: As for ka_heap_create(), such as "device reset". It need not be unique.
 *
 * Context: May sleep.
 * Return: 0, or -EINVAL after logging what is wrong with the name.
 */
int ka_checkpoint(const char *name);

/**
 * ka_publish_bytes() - Add or update a line in the report's table of containers.
 * @heap: The heap to list the line under. Destroying the heap removes the line.
 * @name: As for ka_heap_create(). It is copied.
 * @used: The number of bytes that hold data.
 * @allocated: The number of bytes allocated, including @used.
 * @gfp: The flags for allocating a record, the first time that @name is used.
 *
 * Context: Any.
 * Return: 0, -EINVAL for an invalid name, -ENOSPC if @heap already has 1,024 names, or -ENOMEM.
 */
int ka_publish_bytes(struct ka_heap *heap, const char *name, size_t used, size_t allocated,
		     gfp_t gfp);

/**
 * ka_publish() - Add or update a container's sizes in the report.
 * @heap: As for ka_publish_bytes().
 * @name: As for ka_publish_bytes().
 * @type: The name in the container's definition.
 * @container: A pointer to the container. The pointer is not kept.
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
 * ka_unpublish() - Remove a published line from the report, if it exists.
 * @heap: The heap that the line is listed under.
 * @name: The name that it was published with.
 *
 * Context: May sleep.
 */
void ka_unpublish(struct ka_heap *heap, const char *name);

#endif
