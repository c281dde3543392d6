// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An array's storage: growing it, shrinking it, and handing it over. */
#include <karena/array.h>

/* Tell a sanitizer that the array's own memory has gone from @was to @now elements. */
void __ka_array_show(struct ka_array array, size_t size, size_t was, size_t now)
{
	const size_t from = min(was, now) * size & -KA_GRANULE;
	const size_t to = ALIGN(max(was, now) * size, KA_GRANULE);

	if (KA_MAY_SANITIZE && array.cap && was != now)
		__ka_expose(array.data + from, now * size - from, to - from);
}
EXPORT_SYMBOL_KARENA(__ka_array_show);

static struct ka_array failure(int err)
{
	return (struct ka_array){ .len = -err };
}

/* All that the heap would give for @cap elements. */
static __always_inline size_t quantized(const struct ka_layout *layout, struct ka_heap *heap,
					size_t cap)
{
	const size_t bytes = cap * layout->size;
	const u32 spare = ka_quantize(heap, bytes) - bytes;

	return min(cap + spare / layout->size, KA_MAX_LEN);
}

/* A multiple of the element's size is aligned enough, up to a page. */
static __always_inline void *heap_alloc(const struct ka_layout *layout, struct ka_heap *heap,
					size_t cap, gfp_t gfp)
{
	if (unlikely(layout->align > 4096))
		return ka_kvalloc_aligned(heap, cap * layout->size, layout->align, gfp);
	return ka_kvalloc(heap, cap * layout->size, gfp);
}

static void *move_in_heap(struct ka_array array, const struct ka_layout *layout,
			  struct ka_heap *heap, size_t cap, gfp_t gfp)
{
	const size_t was = (size_t)array.cap * layout->size;
	void *data;

	/* The heap may have a way with no copy, but it would add to a small growth. */
	if (unlikely(was > KA_MAX_POOLED) && cap >= array.cap + array.cap / 3 &&
	    layout->align <= 4096)
		return ka_kvrealloc(heap, array.data, cap * layout->size, gfp);
	data = heap_alloc(layout, heap, cap, gfp);
	if (data && array.len)
		memcpy(data, array.data, (size_t)array.len * layout->size);
	if (data && array.cap)
		ka_free(heap, array.data);
	return data;
}

static void *move_in_arena(struct ka_array array, const struct ka_layout *layout,
			   const struct ka_tenancy *tenant, size_t cap, gfp_t gfp)
{
	const size_t size = layout->size;
	void *data;

	data = __ka_tenant_realloc(tenant, array.data, array.cap * size, cap * size, layout->align,
				   gfp);
	if (data && !array.cap && array.len)
		memcpy(data, array.data, array.len * size);
	return data;
}

static __always_inline struct ka_array fit(struct ka_array array, const struct ka_layout *layout,
					   void *home, size_t cap, gfp_t gfp)
{
	struct ka_array moved = { .len = array.len, .cap = cap };

	if (ka_is_sanitized(layout))
		__ka_array_show(array, layout->size, array.len, array.cap);
	if (layout->supply == KA_SUPPLY_ARENA) {
		moved.data = move_in_arena(array, layout, home, cap, gfp);
	} else {
		moved.cap = quantized(layout, home, cap);
		moved.data = move_in_heap(array, layout, home, moved.cap, gfp);
	}
	if (ka_is_sanitized(layout))
		__ka_array_show(moved.data ? moved : array, layout->size,
				moved.data ? moved.cap : array.cap, array.len);
	return moved.data ? moved : failure(-ENOMEM);
}

struct ka_array __ka_array_fit(struct ka_array array, const struct ka_layout *layout,
			       void *home, size_t cap, gfp_t gfp)
{
	const int err = ka_array_refusal(layout, cap);

	return err ? failure(err) : fit(array, layout, home, cap, gfp);
}
EXPORT_SYMBOL_KARENA(__ka_array_fit);

static __always_inline size_t generous(size_t need)
{
	return need + (size_t)(3ULL * need / 8) + 16;
}

/* The growth rule: at first what is needed, and later more. Too long stays so. */
static __always_inline size_t next_capacity(struct ka_array array, const struct ka_layout *layout,
					    size_t extra)
{
	const size_t need = min(extra, KA_MAX_LEN + 1) + array.len;
	size_t cap;

	if (!array.cap || ka_array_refusal(layout, need))
		return need;
	cap = generous(need);
	if (unlikely(ka_array_refusal(layout, cap)))
		cap = min(KA_MAX_LEN, KA_MAX_SIZE / layout->size);
	return cap;
}

static noinline struct ka_array grow_slowly(struct ka_array array, const struct ka_layout *layout,
					    void *home, size_t extra, gfp_t gfp)
{
	return __ka_array_fit(array, layout, home, next_capacity(array, layout, extra), gfp);
}

/* Small arrays grow often. A hit in the heap's cache answers every question at once. */
struct ka_array __ka_array_grow(struct ka_array array, const struct ka_layout *layout,
				void *home, size_t extra, gfp_t gfp)
{
	const u32 size = layout->size, need = array.len + extra;
	const u32 bytes = (array.cap ? generous(need) : need) * size;
	void *data;

	if (layout->supply != KA_SUPPLY_HEAP || (extra | array.len | size) > 4096 ||
	    !ka_hit(home, bytes, gfp, &data))
		return grow_slowly(array, layout, home, extra, gfp);
	if (array.len)
		memcpy(data, array.data, array.len * size);
	if (array.cap)
		ka_free(home, array.data);
	return (struct ka_array){ data, array.len, (u32)ka_class_size(ka_class_of(bytes)) / size };
}
EXPORT_SYMBOL_KARENA(__ka_array_grow);

/* Elements that come from the array itself are found again after it has moved and opened. */
int __ka_array_insert(struct ka_ref ref, size_t at, const void *elems, size_t n, gfp_t gfp)
{
	const size_t size = ref.layout->size, used = ref.raw->len * size, gap = at * size;
	const size_t own = (unsigned long)elems - (unsigned long)ka_array_data(ref);
	const int err = ka_array_expand(ref, n, gfp);
	const size_t bytes = n * size;
	size_t before;
	void *data;

	if (err || !n)
		return err;
	data = ka_array_claim(ref, n) - used;
	if (gap != used)
		memmove(data + gap + bytes, data + gap, used - gap);
	if (own >= used) {
		memcpy(data + gap, elems, bytes);
		return 0;
	}
	before = own < gap ? min(bytes, gap - own) : 0;
	memcpy(data + gap, data + own, before);
	memcpy(data + gap + before, data + own + before + bytes, bytes - before);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_array_insert);

int __ka_array_shrink(struct ka_ref ref, gfp_t gfp)
{
	const struct ka_array was = *ref.raw;

	if (was.cap && was.len <= ref.layout->room) {
		if (was.len)
			memcpy(ref.room, was.data, (size_t)was.len * ref.layout->size);
		ka_array_free(ref);
		ref.raw->len = was.len;
		return 0;
	}
	if (!was.cap || ref.layout->supply != KA_SUPPLY_HEAP ||
	    quantized(ref.layout, ref.home, was.len) >= was.cap)
		return 0;
	return ka_array_become(ref, __ka_array_fit(was, ref.layout, ref.home, was.len, gfp));
}
EXPORT_SYMBOL_KARENA(__ka_array_shrink);

static bool same_home(struct ka_ref a, struct ka_ref b)
{
	const struct ka_tenancy *x = a.home, *y = b.home;

	if (a.layout->supply != KA_SUPPLY_ARENA)
		return a.home == b.home;
	return x->arena == y->arena && x->born == y->born;
}

/* Trade storage with @spare, which is empty and has more, keeping the elements. */
static void trade_storage(struct ka_ref ref, struct ka_ref spare)
{
	const size_t len = ref.raw->len;

	if (len)
		memcpy(ka_array_claim(spare, len), ka_array_data(ref), len * ref.layout->size);
	ka_array_set_len(ref, 0);
	swap(*ref.raw, *spare.raw);
}

size_t __ka_array_adopt(struct ka_ref ref, struct ka_ref spare, size_t extra)
{
	const size_t len = ref.raw->len;

	if (extra <= ka_array_capacity(ref) - len)
		return 0;
	if (spare.raw->len || !same_home(ref, spare)) {
		__ka_report(KA_MISUSE_STORAGE, "adopt: a spare must be empty and of the same heap");
		return SIZE_MAX;
	}
	if (spare.raw->cap < len || extra > spare.raw->cap - len)
		return next_capacity(*ref.raw, ref.layout, extra);
	trade_storage(ref, spare);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_array_adopt);

void *__ka_array_detach(struct ka_ref ref, size_t *len, gfp_t gfp)
{
	struct ka_array array = ka_array_value(ref);

	if (ref.layout->supply == KA_SUPPLY_NONE)
		return NULL;
	if (!array.cap && array.len)
		array = __ka_array_fit(array, ref.layout, ref.home, array.len, gfp);
	else if (!array.cap)
		array.data = ZERO_SIZE_PTR;
	if (!array.data)
		return NULL;
	if (ka_is_sanitized(ref.layout))
		__ka_array_show(array, ref.layout->size, array.len, array.cap);
	*len = array.len;
	*ref.raw = (struct ka_array){};
	return array.data;
}
EXPORT_SYMBOL_KARENA(__ka_array_detach);

/* Format into the slack, and keep the text if it fits. Returns its length. */
static __printf(2, 0) int format(struct ka_ref ref, const char *fmt, va_list args)
{
	const size_t len = ref.raw->len, slack = ka_array_capacity(ref) - len;
	int n;

	n = vsnprintf(slack ? ka_array_claim(ref, slack) : NULL, slack, fmt, args);
	ka_array_set_len(ref, n >= 0 && (size_t)n < slack ? len + n : len);
	return n;
}

/* The arguments may point into the array, so its old storage is freed last. */
int __ka_array_printf(struct ka_ref ref, gfp_t gfp, const char *fmt, ...)
{
	const size_t len = ref.raw->len;
	struct ka_array old = {};
	struct ka_ref spare = { &old, ref.layout, NULL, ref.home };
	va_list args;
	int n, err;

	va_start(args, fmt);
	n = format(ref, fmt, args);
	va_end(args);
	if (n <= 0 || ref.raw->len != len)
		return n < 0 ? -EINVAL : 0;

	err = ka_array_reserve(spare, next_capacity(*ref.raw, ref.layout, n + 1UL), gfp);
	if (err)
		return err;
	if (len)
		memcpy(ka_array_claim(spare, len), ka_array_data(ref), len);
	swap(*ref.raw, old);
	va_start(args, fmt);
	n = format(ref, fmt, args);
	va_end(args);
	ka_array_free(spare);
	return n > 0 && ref.raw->len == len ? -EAGAIN : 0;
}
EXPORT_SYMBOL_KARENA(__ka_array_printf);
