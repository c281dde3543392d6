// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tracking: who allocated each live object.
 *
 * The culprit is the caller of the outermost function on the stack that is
 * karena's, which its name shows. Looking up names is slow, so it is done once
 * for each distinct stack. Names are kept as text, and outlive their module.
 * An object that no record could be had for is left untracked.
 */
#include "internal.h"

#define TEXT_MAX	(KA_SYMBOL_MAX + KA_NAME_MAX + 3)

struct ka_function {
	struct ka_extent key;
	struct ka_function *older;
	const struct stack *heaviest;
	size_t objects, bytes;
};

struct stack {
	struct ka_extent key;
	struct ka_function *function;
	size_t bytes;
	char text[TEXT_MAX];	/* ka_describe() of the culprit */
};

struct tracked {
	struct ka_extent object;
	struct stack *stack;
	struct ka_kfree_watch watch;
};

static bool is_ours(const char *text)
{
	return !strncmp(text, "ka_", 3) || !strncmp(text, "__ka_", 5);
}

static void find_culprit(char text[TEXT_MAX], const unsigned long *frames, unsigned int n,
			 unsigned long caller)
{
	for (; n; n--) {
		ka_describe(text, TEXT_MAX, frames[n - 1]);
		if (is_ours(text))
			break;
		caller = frames[n - 1];
	}
	ka_describe(text, TEXT_MAX, caller);
}

static void *function_key(const char *text)
{
	const char *module = text + strcspn(text, "[");

	return (void *)((unsigned long)ka_key_of(text, strcspn(text, "+ ")) ^
			(unsigned long)ka_key_of(module, strlen(module)));
}

/* Records that may be needed, made before the lock is taken. What is left over is freed. */
struct fresh {
	struct tracked *tracked;
	struct stack *stack;
	struct ka_function *function;
};

static struct stack *stack_add(struct ka_tracker *tracker, struct fresh *fresh)
{
	struct stack *stack = ka_keep(fresh->stack);
	struct ka_extent *known = ka_tree_find(&tracker->functions, fresh->function->key.start);

	if (!known) {
		fresh->function->older = tracker->newest;
		fresh->function->heaviest = stack;
		tracker->newest = ka_keep(fresh->function);
		known = &tracker->newest->key;
		ka_tree_insert(&tracker->functions, known);
	}
	stack->function = container_of(known, struct ka_function, key);
	ka_tree_insert(&tracker->stacks, &stack->key);
	return stack;
}

static void blame(struct ka_heap *heap, struct tracked *tracked, struct stack *stack)
{
	struct ka_function *function = stack->function;

	tracked->stack = stack;
	ka_tree_insert(&heap->tracker.objects, &tracked->object);
	ka_kfree_watch(&tracked->watch, heap, tracked->object.start);
	stack->bytes += tracked->object.size;
	function->bytes += tracked->object.size;
	function->objects++;
	if (stack->bytes > function->heaviest->bytes)
		function->heaviest = stack;
}

/* False if the stack is new, and @fresh has no records for it. */
static bool record(struct ka_heap *heap, const void *stack_key, struct fresh *fresh)
{
	struct ka_tracker *tracker = &heap->tracker;
	struct ka_extent *known;
	unsigned long flags;
	bool done;

	spin_lock_irqsave(&heap->lock, flags);
	known = ka_tree_find(&tracker->stacks, stack_key);
	done = known || fresh->function;
	if (done && heap->watchers & KA_WATCH_TRACK)
		blame(heap, ka_keep(fresh->tracked),
		      known ? container_of(known, struct stack, key) : stack_add(tracker, fresh));
	spin_unlock_irqrestore(&heap->lock, flags);
	return done;
}

void ka_track_alloc(struct ka_heap *heap, const struct ka_object *obj, const struct ka_request *req)
{
	struct fresh fresh = {};
	unsigned long frames[KA_STACK_MAX];
	unsigned int depth = ka_backtrace(frames);
	void *key;

	fresh.tracked = ka_meta_alloc(sizeof(*fresh.tracked), NUMA_NO_NODE, req->gfp);
	if (!fresh.tracked)
		return;
	ka_leak_skip(fresh.tracked, fresh.tracked->object.child, req->gfp);
	fresh.tracked->object.start = obj->ptr;
	fresh.tracked->object.size = obj->bin ? ka_class_size(obj->bin->cls) : obj->size;
	key = depth ? ka_key_of(frames, depth * sizeof(*frames)) : (void *)req->caller;

	if (!record(heap, key, &fresh))
		fresh.stack = ka_meta_alloc(sizeof(*fresh.stack), NUMA_NO_NODE, req->gfp);
	if (fresh.stack)
		fresh.function = ka_meta_alloc(sizeof(*fresh.function), NUMA_NO_NODE, req->gfp);
	if (fresh.function) {
		*fresh.stack = (struct stack){ .key = { .start = key, .size = 1 } };
		find_culprit(fresh.stack->text, frames, depth, req->caller);
		*fresh.function = (struct ka_function){
			.key = { .start = function_key(fresh.stack->text), .size = 1 },
		};
		record(heap, key, &fresh);
	}
	ka_meta_free(fresh.tracked);
	ka_meta_free(fresh.stack);
	ka_meta_free(fresh.function);
}

static void free_tracked(const void *record)
{
	struct tracked *tracked = (struct tracked *)record;

	ka_kfree_unwatch(&tracked->watch);
	ka_meta_free(tracked);
}

void ka_track_free(struct ka_heap *heap, const void *ptr)
{
	struct ka_extent *object;
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	object = ka_tree_find(&heap->tracker.objects, ptr);
	if (object) {
		struct stack *stack = container_of(object, struct tracked, object)->stack;

		ka_tree_remove(&heap->tracker.objects, object);
		stack->bytes -= object->size;
		stack->function->bytes -= object->size;
		stack->function->objects--;
	}
	spin_unlock_irqrestore(&heap->lock, flags);
	if (object)
		free_tracked(object);
}

/* Each record starts with its extent. */
static void free_tree(struct ka_tree *tree, void (*free_record)(const void *record))
{
	while (tree->root) {
		struct ka_extent *extent = tree->root;

		ka_tree_remove(tree, extent);
		free_record(extent);
		cond_resched();
	}
}

/* The rest are under ka_heaps_mutex. */
void ka_track_forget(struct ka_heap *heap)
{
	struct ka_tracker old = {};
	unsigned long flags;

	spin_lock_irqsave(&heap->lock, flags);
	swap(old, heap->tracker);
	spin_unlock_irqrestore(&heap->lock, flags);
	free_tree(&old.objects, free_tracked);
	free_tree(&old.stacks, ka_meta_free);
	free_tree(&old.functions, ka_meta_free);
}

void ka_track_set(struct ka_heap *heap, bool on)
{
	ka_watch(heap, KA_WATCH_TRACK, on);
	if (!on)
		ka_track_forget(heap);
}

static void split_text(struct ka_site *site, const char *text)
{
	const char *module = strchr(text, '[');

	snprintf(site->function, sizeof(site->function), "%.*s", (int)strcspn(text, "+ "), text);
	snprintf(site->place, sizeof(site->place), "%.*s", (int)strcspn(text, " "), text);
	module = module ? module + 1 : "kernel";
	snprintf(site->module, sizeof(site->module), "%.*s", (int)strcspn(module, "]"), module);
}

void ka_sites_for_each(struct ka_heap *heap, ka_site_fn *fn, void *arg)
{
	const struct ka_function *function = NULL;
	const struct stack *heaviest = NULL;
	struct ka_site site;
	unsigned long flags;

	do {
		spin_lock_irqsave(&heap->lock, flags);
		function = function ? function->older : heap->tracker.newest;
		site.objects = function ? function->objects : 0;
		if (site.objects) {
			site.bytes = function->bytes;
			heaviest = function->heaviest;
		}
		spin_unlock_irqrestore(&heap->lock, flags);
		if (site.objects) {
			split_text(&site, heaviest->text);
			fn(heap, &site, arg);
		}
	} while (function);
}

void ka_heap_track(struct ka_heap *heap, bool on)
{
	mutex_lock(&ka_heaps_mutex);
	ka_track_set(heap, on);
	mutex_unlock(&ka_heaps_mutex);
	ka_kfree_probe_update();
}
EXPORT_SYMBOL_KARENA(ka_heap_track);
