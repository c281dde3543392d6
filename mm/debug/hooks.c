// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The debug layer's part in the life of a heap and of each object.
 *
 * While heap->bypass is not 0, every object goes out through ka_debug_alloc() and comes back
 * through ka_debug_free(). Under a sanitizer that is always so.
 */
#include "debug.h"

int ka_debug_init(struct ka_heap *heap, gfp_t gfp)
{
	struct ka_debug *debug = ka_record_alloc(sizeof(*debug), NUMA_NO_NODE, gfp);

	if (!debug)
		return -ENOMEM;
	*debug = (struct ka_debug){};
	spin_lock_init(&debug->lock);
	INIT_LIST_HEAD(&debug->published);
	heap->debug = debug;
	if (!ka_sanitized())
		return 0;
	heap->bypass |= KA_BYPASS_SANITIZER;
	return ka_quarantine_init(heap);
}

/* Also after ka_debug_init() has failed. The heap has no tracked object and nothing published. */
void ka_debug_exit(struct ka_heap *heap)
{
	if (heap->debug)
		ka_record_free(heap->debug->quarantine);
	ka_record_free(heap->debug);
}

void ka_debug_alloc(struct ka_heap *heap, void *ptr, const struct ka_request *req)
{
	struct ka_object obj;

	if (trace_karena_alloc_enabled())
		trace_karena_alloc(heap->label, ka_caller_of(req->caller), ptr, req->size,
				   req->gfp);
	if (ka_is_tracked(heap) && ka_identify(heap, ptr, __func__, &obj))
		ka_track_alloc(heap, &obj, req);
}

void ka_debug_free(struct ka_heap *heap, const struct ka_object *obj)
{
	trace_karena_free(heap->label, obj->ptr, obj->size);
	if (ka_is_tracked(heap))
		ka_track_free(heap, obj->ptr);
}
