/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Tracepoints. A heap appears under its label, as in the report. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM karena

#if !defined(KA_KERNEL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KA_KERNEL_TRACE_H

#include <linux/tracepoint.h>
#include <trace/events/mmflags.h>

int ka_trace_callers_on(void);
void ka_trace_callers_off(void);
int ka_trace_on(void);
void ka_trace_off(void);

DECLARE_EVENT_CLASS(karena_request,
	TP_PROTO(const char *heap, unsigned long caller, const void *ptr, size_t size, gfp_t gfp),
	TP_ARGS(heap, caller, ptr, size, gfp),
	TP_STRUCT__entry(
		__string(heap, heap)
		__field(unsigned long, caller)
		__field(const void *, ptr)
		__field(size_t, size)
		__field(unsigned long, gfp)
	),
	TP_fast_assign(
		ka_assign_str(heap);
		__entry->caller = caller;
		__entry->ptr = ptr;
		__entry->size = size;
		__entry->gfp = (__force unsigned long)gfp;
	),
	TP_printk("heap=%s caller=%pS ptr=%p size=%zu gfp=%s", __get_str(heap),
		  (void *)__entry->caller, __entry->ptr, __entry->size,
		  show_gfp_flags(__entry->gfp))
);

DEFINE_EVENT_FN(karena_request, karena_alloc,
	TP_PROTO(const char *heap, unsigned long caller, const void *ptr, size_t size, gfp_t gfp),
	TP_ARGS(heap, caller, ptr, size, gfp),
	ka_trace_on, ka_trace_off
);

DEFINE_EVENT_FN(karena_request, karena_failure,
	TP_PROTO(const char *heap, unsigned long caller, const void *ptr, size_t size, gfp_t gfp),
	TP_ARGS(heap, caller, ptr, size, gfp),
	ka_trace_callers_on, ka_trace_callers_off
);

TRACE_EVENT_FN(karena_free,
	TP_PROTO(const char *heap, const void *ptr, size_t size),
	TP_ARGS(heap, ptr, size),
	TP_STRUCT__entry(
		__string(heap, heap)
		__field(const void *, ptr)
		__field(size_t, size)
	),
	TP_fast_assign(
		ka_assign_str(heap);
		__entry->ptr = ptr;
		__entry->size = size;
	),
	TP_printk("heap=%s ptr=%p size=%zu", __get_str(heap), __entry->ptr, __entry->size),
	ka_trace_on, ka_trace_off
);

TRACE_EVENT(karena_refill,
	TP_PROTO(const char *heap, size_t size, int node, unsigned int objects, const char *from),
	TP_ARGS(heap, size, node, objects, from),
	TP_STRUCT__entry(
		__string(heap, heap)
		__string(from, from)
		__field(size_t, size)
		__field(int, node)
		__field(unsigned int, objects)
	),
	TP_fast_assign(
		ka_assign_str(heap);
		ka_assign_str(from);
		__entry->size = size;
		__entry->node = node;
		__entry->objects = objects;
	),
	TP_printk("heap=%s size=%zu node=%d objects=%u from=%s", __get_str(heap), __entry->size,
		  __entry->node, __entry->objects, __get_str(from))
);

DECLARE_EVENT_CLASS(karena_pool,
	TP_PROTO(const char *heap, size_t size, int node, size_t bytes),
	TP_ARGS(heap, size, node, bytes),
	TP_STRUCT__entry(
		__string(heap, heap)
		__field(size_t, size)
		__field(size_t, bytes)
		__field(int, node)
	),
	TP_fast_assign(
		ka_assign_str(heap);
		__entry->size = size;
		__entry->bytes = bytes;
		__entry->node = node;
	),
	TP_printk("heap=%s size=%zu node=%d bytes=%zu", __get_str(heap), __entry->size,
		  __entry->node, __entry->bytes)
);

DEFINE_EVENT(karena_pool, karena_pool_create,
	TP_PROTO(const char *heap, size_t size, int node, size_t bytes),
	TP_ARGS(heap, size, node, bytes)
);

DEFINE_EVENT(karena_pool, karena_pool_release,
	TP_PROTO(const char *heap, size_t size, int node, size_t bytes),
	TP_ARGS(heap, size, node, bytes)
);

TRACE_EVENT(karena_shrink,
	TP_PROTO(const char *heap, size_t before, size_t after),
	TP_ARGS(heap, before, after),
	TP_STRUCT__entry(
		__string(heap, heap)
		__field(size_t, before)
		__field(size_t, after)
	),
	TP_fast_assign(
		ka_assign_str(heap);
		__entry->before = before;
		__entry->after = after;
	),
	TP_printk("heap=%s before=%zu after=%zu", __get_str(heap), __entry->before, __entry->after)
);

TRACE_EVENT(karena_checkpoint,
	TP_PROTO(unsigned long number, const char *name),
	TP_ARGS(number, name),
	TP_STRUCT__entry(
		__field(unsigned long, number)
		__string(name, name)
	),
	TP_fast_assign(
		__entry->number = number;
		ka_assign_str(name);
	),
	TP_printk("number=%lu name=%s", __entry->number, __get_str(name))
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
