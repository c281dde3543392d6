// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tracking: who allocated each live object of a heap.
 *
 * Each object has a record that points to its call site, and each site points to the function
 * that it is in. Sites and functions keep running totals, so a report does not walk the objects.
 * Looking up a name is slow, so it is done once for each site. The name is kept as text, and
 * outlives its module. If there is no memory for a record, the object is left untracked.
 */
#include "debug.h"

/* Each of these records starts with its place in one of the trees of struct ka_tracker. */
struct ka_function {
	struct ka_extent key;	/* a hash of its name and module */
	struct ka_function *older;
	const struct site *largest;
	size_t objects, bytes;
};

struct site {
	struct ka_extent key;	/* its return address */
	struct ka_function *function;
	size_t bytes;
	char text[KA_SYMBOL_MAX + KA_NAME_MAX + 3];	/* from ka_symbol_name() */
};

struct tracked {
	struct ka_extent object;
	struct site *site;
	struct ka_kfree_entry kfree_entry;
};

/* Records that may be needed, allocated before the lock is taken. Those left over are freed. */
struct prealloc {
	struct tracked *tracked;
	struct site *site;
	struct ka_function *function;
};

/* Without any suffix, such as ".cold", that the compiler has given to a part or a copy. */
static size_t name_len(const char *text)
{
	return strcspn(text, ".+ ");
}

static void *function_key(const char *text)
{
	const char *module = text + strcspn(text, "[");

	return (void *)((unsigned long)ka_name_key(text, name_len(text)) ^
			(unsigned long)ka_name_key(module, strlen(module)));
}

static struct site *add_site(struct ka_tracker *tracker, struct prealloc *pre)
{
	struct ka_extent *known = ka_tree_find(&tracker->functions, pre->function->key.start);
	struct site *site = ka_keep(pre->site);

	if (!known) {
		pre->function->older = tracker->newest;
		pre->function->largest = site;
		tracker->newest = ka_keep(pre->function);
		known = &tracker->newest->key;
		ka_tree_insert(&tracker->functions, known);
	}
	site->function = container_of(known, struct ka_function, key);
	ka_tree_insert(&tracker->sites, &site->key);
	return site;
}

static void add_object(struct ka_heap *heap, struct tracked *tracked, struct site *site)
{
	struct ka_function *function = site->function;

	lockdep_assert_held(&heap->debug->lock);
	tracked->site = site;
	ka_tree_insert(&heap->debug->tracker.objects, &tracked->object);
	ka_kfree_probe_add(&tracked->kfree_entry, heap, tracked->object.start);
	site->bytes += tracked->object.size;
	function->bytes += tracked->object.size;
	function->objects++;
	if (site->bytes > function->largest->bytes)
		function->largest = site;
}

/* Returns false if the site is new, and @pre has no records for it. */
static bool try_add(struct ka_heap *heap, const void *caller, struct prealloc *pre)
{
	struct ka_tracker *tracker = &heap->debug->tracker;
	struct ka_extent *known;
	unsigned long flags;
	bool done;

	spin_lock_irqsave(&heap->debug->lock, flags);
	known = ka_tree_find(&tracker->sites, caller);
	done = known || pre->function;
	if (done && ka_is_tracked(heap))
		add_object(heap, ka_keep(pre->tracked),
			   known ? container_of(known, struct site, key) : add_site(tracker, pre));
	spin_unlock_irqrestore(&heap->debug->lock, flags);
	return done;
}

static bool prealloc_site(struct prealloc *pre, void *caller, gfp_t gfp)
{
	pre->site = ka_record_alloc(sizeof(*pre->site), NUMA_NO_NODE, gfp);
	if (pre->site)
		pre->function = ka_record_alloc(sizeof(*pre->function), NUMA_NO_NODE, gfp);
	if (!pre->function)
		return false;
	*pre->site = (struct site){ .key = { .start = caller, .size = 1 } };
	ka_symbol_name(pre->site->text, sizeof(pre->site->text), (unsigned long)caller);
	*pre->function = (struct ka_function){
		.key = { .start = function_key(pre->site->text), .size = 1 },
	};
	return true;
}

void ka_track_alloc(struct ka_heap *heap, const struct ka_object *obj, const struct ka_request *req)
{
	void *caller = (void *)ka_caller_of(req->caller);
	struct prealloc pre = {};

	pre.tracked = ka_record_alloc(sizeof(*pre.tracked), NUMA_NO_NODE, req->gfp);
	if (!pre.tracked)
		return;
	ka_kmemleak_scan_from(pre.tracked, pre.tracked->object.child, req->gfp);
	pre.tracked->object.start = obj->ptr;
	pre.tracked->object.size = ka_live_size(obj);
	if (!try_add(heap, caller, &pre) && prealloc_site(&pre, caller, req->gfp))
		try_add(heap, caller, &pre);
	ka_record_free(pre.tracked);
	ka_record_free(pre.site);
	ka_record_free(pre.function);
}

static void free_tracked(const void *record)
{
	struct tracked *tracked = (struct tracked *)record;

	ka_kfree_probe_remove(&tracked->kfree_entry);
	ka_record_free(tracked);
}

void ka_track_free(struct ka_heap *heap, const void *ptr)
{
	struct ka_debug *debug = heap->debug;
	struct ka_extent *object;
	unsigned long flags;

	spin_lock_irqsave(&debug->lock, flags);
	object = ka_tree_find(&debug->tracker.objects, ptr);
	if (object) {
		struct site *site = container_of(object, struct tracked, object)->site;

		ka_tree_remove(&debug->tracker.objects, object);
		site->bytes -= object->size;
		site->function->bytes -= object->size;
		site->function->objects--;
	}
	spin_unlock_irqrestore(&debug->lock, flags);
	if (object)
		free_tracked(object);
}

static void free_tree(struct ka_tree *tree, void (*free_record)(const void *record))
{
	while (tree->root) {
		struct ka_extent *extent = tree->root;

		ka_tree_remove(tree, extent);
		free_record(extent);
		cond_resched();
	}
}

/* Free all of the heap's tracking records. */
void ka_track_forget(struct ka_heap *heap)
{
	struct ka_tracker old = {};
	unsigned long flags;

	lockdep_assert_held(&ka_heaps_mutex);
	spin_lock_irqsave(&heap->debug->lock, flags);
	swap(old, heap->debug->tracker);
	spin_unlock_irqrestore(&heap->debug->lock, flags);
	free_tree(&old.objects, free_tracked);
	free_tree(&old.sites, ka_record_free);
	free_tree(&old.functions, ka_record_free);
}

/* The caller follows this with ka_kfree_probe_update(), once it has dropped the mutex. */
void ka_track_set(struct ka_heap *heap, bool on)
{
	lockdep_assert_held(&ka_heaps_mutex);
	ka_want_callers(on - ka_is_tracked(heap));
	ka_kfree_probe_want(on - ka_is_tracked(heap));
	ka_bypass(heap, KA_BYPASS_TRACK, on);
	if (!on)
		ka_track_forget(heap);
}

void ka_heap_track(struct ka_heap *heap, bool on)
{
	mutex_lock(&ka_heaps_mutex);
	ka_track_set(heap, on);
	mutex_unlock(&ka_heaps_mutex);
	ka_kfree_probe_update();
}
EXPORT_SYMBOL_KARENA(ka_heap_track);

/* @text is "function+offset/size [module]". */
static void split_text(struct ka_usage *usage, const char *text)
{
	const char *module = strchr(text, '[');

	snprintf(usage->function, sizeof(usage->function), "%.*s", (int)name_len(text), text);
	snprintf(usage->place, sizeof(usage->place), "%.*s", (int)strcspn(text, " "), text);
	module = module ? module + 1 : "kernel";
	snprintf(usage->module, sizeof(usage->module), "%.*s", (int)strcspn(module, "]"), module);
}

/* Call @fn, with no spinlock held, for each function that has live objects. */
void ka_track_for_each(struct ka_heap *heap, ka_usage_fn *fn, void *arg)
{
	const struct ka_function *function = NULL;
	const struct site *largest = NULL;
	struct ka_usage usage;
	unsigned long flags;

	lockdep_assert_held(&ka_heaps_mutex);
	do {
		spin_lock_irqsave(&heap->debug->lock, flags);
		function = function ? function->older : heap->debug->tracker.newest;
		usage.objects = function ? function->objects : 0;
		if (usage.objects) {
			usage.bytes = function->bytes;
			largest = function->largest;
		}
		spin_unlock_irqrestore(&heap->debug->lock, flags);
		if (usage.objects) {
			split_text(&usage, largest->text);
			fn(heap, &usage, arg);
		}
	} while (function);
}
