// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Load a file into a heap, a line to an object, on all CPUs. Then check every
 * line, and compare the memory used with what kmalloc would have taken.
 */
#include "sample.h"

#include <linux/cpu.h>
#include <linux/math64.h>
#include <linux/workqueue.h>

struct line {
	struct line *next;
	u32 len;
	char text[];
};

/* One CPU's share of the file. */
struct share {
	struct work_struct work;
	struct ka_heap *heap;
	const char *start, *end;
	struct line *lines;
	int err;
};

struct totals {
	size_t lines, asked, kmalloc;
};

static const char *next_line(const char *at, const char *end)
{
	const char *newline = memchr(at, '\n', end - at);

	return newline ? newline + 1 : end;
}

static void load_share(struct work_struct *work)
{
	struct share *share = container_of(work, struct share, work);
	struct line **link = &share->lines;

	for (const char *at = share->start; at != share->end; cond_resched()) {
		size_t len = next_line(at, share->end) - at;
		struct line *line = ka_kvalloc(share->heap, offsetof(struct line, text[len]),
					       GFP_KERNEL);

		if (!line) {
			share->err = -ENOMEM;
			return;
		}
		line->next = NULL;
		line->len = len;
		memcpy(line->text, at, len);
		*link = line;
		link = &line->next;
		at += len;
	}
}

/* Returns how many shares there were. */
static unsigned int load(struct ka_heap *heap, struct share *shares, const char *text, size_t size)
{
	const char *at = text, *end = text + size;
	unsigned int cpu, nr = 0;

	cpus_read_lock();
	for_each_online_cpu(cpu) {
		struct share *share = &shares[nr];

		share->heap = heap;
		share->start = at;
		at = next_line(at + (end - at) / (num_online_cpus() - nr++), end);
		share->end = at;
		INIT_WORK(&share->work, load_share);
		schedule_work_on(cpu, &share->work);
	}
	for (unsigned int i = 0; i < nr; i++)
		flush_work(&shares[i].work);
	cpus_read_unlock();
	return nr;
}

static int check_and_free(struct share *share, struct totals *totals)
{
	const char *at = share->start;
	bool same = true;

	while (share->lines) {
		struct line *line = share->lines;
		size_t size = offsetof(struct line, text[line->len]);

		same = same && line->len <= share->end - at && !memcmp(line->text, at, line->len);
		at += line->len;
		totals->lines++;
		totals->asked += size;
		totals->kmalloc += kmalloc_size_roundup(size);
		share->lines = line->next;
		ka_free(share->heap, line);
		cond_resched();
	}
	return share->err ?: same && at == share->end ? 0 : -EIO;
}

static unsigned int percent_over(size_t got, size_t asked)
{
	return asked ? div64_u64((u64)(got - asked) * 100 + asked / 2, asked) : 0;
}

int load_lines(struct ka_heap *heap, const char *text, size_t size)
{
	struct share *shares = ka_new_array(ka_default_heap, struct share, nr_cpu_ids, GFP_KERNEL);
	struct ka_heap_stats loaded, after;
	struct totals totals = {};
	unsigned int nr;
	int err = 0;

	ka_guard(ka_default_heap, shares);
	if (!shares)
		return -ENOMEM;
	nr = load(heap, shares, text, size);
	ka_heap_stats(heap, &loaded);
	for (unsigned int i = 0; i < nr; i++)
		err = check_and_free(&shares[i], &totals) ?: err;
	if (err)
		return err;
	ka_heap_trim(heap);
	ka_heap_stats(heap, &after);

	pr_info("%zu lines, %zu bytes, loaded on %u CPUs and verified\n", totals.lines, size, nr);
	pr_info("asked for       %10zu bytes\n", totals.asked);
	pr_info("karena used     %10zu bytes (+%u%%), in %zu bytes of pages\n", loaded.live_bytes,
		percent_over(loaded.live_bytes, totals.asked), loaded.footprint_bytes);
	pr_info("kmalloc would   %10zu bytes (+%u%%)\n", totals.kmalloc,
		percent_over(totals.kmalloc, totals.asked));
	pr_info("freed, trimmed  %10zu bytes\n", after.footprint_bytes);
	return 0;
}
