// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The report's tables. Each is made a line at a time under ka_heaps_mutex, and no spinlock is
 * held while a line is passed on. docs/report.md says what each column means.
 */
#include "report.h"

#define SLACK_SAMPLES	3

struct output {
	ka_line_fn *fn;
	void *ctx;
	size_t objects, bytes;	/* in the lines so far, of one heap's sites */
	char label[KA_LABEL_SIZE];
	char line[3 * KA_LABEL_SIZE + 2 * KA_SYMBOL_MAX];
};

static __printf(2, 3) void emit(struct output *out, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(out->line, sizeof(out->line), fmt, args);
	va_end(args);
	if (out->fn)
		out->fn(out->line, out->ctx);
	else
		pr_info("%s\n", out->line);
}

static unsigned int percent(u64 part, u64 whole)
{
	for (; whole >> 32; whole >>= 1)
		part >>= 1;
	return whole ? div_u64(min(part, whole) * 100, whole) : 0;
}

static void summary(struct output *out, struct ka_heap *heap)
{
	static const char *const states[2][2] = {
		{ "cold", "cold,account" }, { "hot", "hot,account" },
	};
	struct ka_heap_stats s;
	size_t accounted;

	ka_heap_stats(heap, &s);
	accounted = s.live_bytes + s.cached_bytes;
	emit(out, "%-20s %7s %9zu %11zu %9zu %9zu %11zu %11zu %11zu %8zu %11zd %-7s %s",
	     heap->label, s.backend == KA_BACKEND_SYSTEM ? "system" : "binned", s.live_objects,
	     s.live_bytes, s.cached_bytes, max(s.footprint_bytes, accounted) - accounted,
	     s.footprint_bytes, s.peak_bytes, s.limit_bytes, s.failures,
	     s.live_bytes - heap->debug->trend.at[0],
	     ka_trend_grows(&heap->debug->trend) ? "growing" : "-",
	     states[ka_set_is_started(&heap->set)][heap->account]);
}

static void class_line(struct output *out, const struct ka_heap *heap, const char *size,
		       const struct ka_class_stats *t, size_t live_bytes)
{
	if (t->bytes)
		emit(out, "%-20s %7s %7zu %11zu %9zu %9zu %7zu %9zu %4u", heap->label, size,
		     t->pools, t->bytes, t->slots, t->live, t->cached,
		    t->slots - t->live - t->cached, percent(live_bytes, t->bytes));
}

static void sum_caches(struct ka_heap *heap, struct ka_class_stats *sum)
{
	struct ka_class_stats one;
	struct ka_cache *cache;

	ka_for_each_cache(cache, heap) {
		ka_cache_stats(cache, &one);
		sum->pools += one.pools;
		sum->bytes += one.bytes;
		sum->slots += one.slots;
		sum->live += one.live;
		sum->cached += one.cached;
		sum->live_bytes += one.live_bytes;
	}
}

static void classes(struct output *out, struct ka_heap *heap)
{
	struct ka_class_stats caches = {}, blocks = {}, spares = {}, records = {};
	struct ka_block_stats in_blocks;
	size_t listed = 0;

	for (unsigned int cls = 0; cls < KA_CLASSES; cls++) {
		struct ka_class_stats class;

		ka_class_stats(&heap->set, cls, &class);
		snprintf(out->label, sizeof(out->label), "%zu", ka_class_size(cls));
		class_line(out, heap, out->label, &class, class.live_bytes);
		listed += class.bytes;
	}
	sum_caches(heap, &caches);
	spares.bytes = READ_ONCE(heap->spare_bytes);
	spares.cached = READ_ONCE(heap->nr_spares);
	ka_block_stats(heap, &in_blocks);
	blocks.bytes = in_blocks.charged;
	blocks.live = in_blocks.nr;
	blocks.slots = in_blocks.nr;
	spares.slots = spares.cached;
	listed += caches.bytes + blocks.bytes + spares.bytes;
	records.bytes = max_t(size_t, atomic_long_read(&heap->footprint), listed) - listed;
	class_line(out, heap, "caches", &caches, caches.live_bytes);
	class_line(out, heap, "blocks", &blocks, in_blocks.usable);
	class_line(out, heap, "spares", &spares, 0);
	class_line(out, heap, "records", &records, 0);
}

static void caches(struct output *out, struct ka_heap *heap)
{
	static const char *const kinds[2][2] = { { "-", "typesafe" }, { "ctor", "ctor,typesafe" } };
	struct ka_class_stats s;
	struct ka_cache *cache;

	ka_for_each_cache(cache, heap) {
		const struct ka_class *class = &cache->class;
		const char *kind;

		if (cache->state != KA_CACHE_IN_USE && cache->state != KA_CACHE_LEAKED)
			continue;
		kind = kinds[!!class->ctor][class->typesafe];
		ka_cache_stats(cache, &s);
		emit(out, "%-20s %-20s %7zu %7zu %7zu %11zu %9zu %7zu %8u %8u %s", heap->label,
		     ka_label(out->label, cache->name), class->usable, class->size, s.pools,
		     s.bytes, s.live, s.cached, READ_ONCE(cache->nr_reserved),
		     cache->reserve_wanted, cache->state == KA_CACHE_LEAKED ? "leaked" : kind);
	}
}

static void site_line(const struct ka_heap *heap, const struct ka_usage *usage, void *arg)
{
	struct output *out = arg;

	out->objects += usage->objects;
	out->bytes += usage->bytes;
	emit(out, "%-20s %9zu %11zu %-28s %-16s %s", heap->label, usage->objects, usage->bytes,
	     usage->function, ka_label(out->label, usage->module), usage->place);
}

static void sites(struct output *out, struct ka_heap *heap)
{
	struct ka_heap_stats s;

	if (!ka_is_tracked(heap))
		return;
	out->objects = 0;
	out->bytes = 0;
	ka_track_for_each(heap, site_line, out);
	ka_heap_stats(heap, &s);
	if (s.live_objects > out->objects && s.live_bytes > out->bytes)
		emit(out, "%-20s %9zu %11zu %-28s %-16s -", heap->label,
		     s.live_objects - out->objects, s.live_bytes - out->bytes, "(untracked)", "-");
}

static void containers(struct output *out, struct ka_heap *heap)
{
	static const char *const flags[2][2] = { { "-", "growing" }, { "slack", "slack,growing" } };
	struct ka_published *at = NULL, c;

	while (ka_published_next(heap, &at, &c))
		emit(out, "%-20s %-20s %11zu %11zu %5u %8lu %11zd %s", heap->label,
		     ka_label(out->label, c.name), c.used, c.allocated,
		    percent(c.allocated - min(c.used, c.allocated), c.allocated), c.samples,
		    c.used - c.trend.at[0],
		    flags[c.slack_samples >= SLACK_SAMPLES][ka_trend_grows(&c.trend)]);
}

static void checkpoints(struct output *out)
{
	unsigned long n = max_t(unsigned long, ka_nr_checkpoints, KA_CHECKPOINTS) - KA_CHECKPOINTS;

	for (; n < ka_nr_checkpoints; n++) {
		const struct ka_checkpoint *checkpoint = &ka_checkpoints[n % KA_CHECKPOINTS];
		const u64 ms = div_u64(checkpoint->ns, 1000000), seconds = div_u64(ms, 1000);

		emit(out, "%-7lu %8llu.%03llu %s", n + 1, seconds, ms - seconds * 1000,
		     ka_label(out->label, checkpoint->name));
	}
}

static const char *const headings[KA_REPORT_PARTS] = {
	"#heap                backend   objects        live    cached    unused   footprint        peak       limit failures      change flags   state",
	"#heap                   size   pools       bytes     slots      live  cached      free full",
	"#heap                  objects       bytes function                     module           place",
	"#heap                container                   used   allocated slack  samples      change flags",
	"#number      seconds name",
	"#heap                cache                   size    slot   pools       bytes      live  cached reserved  reserve flags",
};

static void (*const lines_of_heap[KA_REPORT_PARTS])(struct output *out, struct ka_heap *heap) = {
	[KA_REPORT_SUMMARY] = summary,
	[KA_REPORT_CLASSES] = classes,
	[KA_REPORT_SITES] = sites,
	[KA_REPORT_CONTAINERS] = containers,
	[KA_REPORT_CACHES] = caches,
};

int ka_report(enum ka_report_part part, ka_line_fn *fn, void *ctx)
{
	struct output *out;
	struct ka_heap *heap;

	if ((unsigned int)part >= KA_REPORT_PARTS)
		return -EINVAL;
	out = ka_record_alloc(sizeof(*out), NUMA_NO_NODE, GFP_KERNEL);
	if (!out)
		return -ENOMEM;
	out->fn = fn;
	out->ctx = ctx;
	emit(out, "%s", headings[part]);

	mutex_lock(&ka_heaps_mutex);
	if (lines_of_heap[part]) {
		list_for_each_entry(heap, &ka_heaps, link) {
			lines_of_heap[part](out, heap);
			cond_resched();
		}
	} else {
		checkpoints(out);
	}
	mutex_unlock(&ka_heaps_mutex);
	ka_record_free(out);
	return 0;
}
EXPORT_SYMBOL_KARENA(ka_report);
