// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Allocating and freeing the chunks of a chunked array.
 *
 * Each chunk is allocated and freed as the buffer of a temporary store, so it comes from the
 * container's heap or arena like any other. Only its address is kept, in the chunk table.
 */
#include "internal.h"

/* __ka_store_poison() for each chunk between the lengths @was and @now. */
void __ka_chunked_poison(struct ka_ref ref, size_t was, size_t now)
{
	const size_t n = ka_chunk_len(ref);

	for (size_t first = min(was, now) & -n; first < max(was, now); first += n) {
		const struct ka_buffer chunk = { ka_chunked_slot(ref, first), .cap = n };

		__ka_store_poison(chunk, ref.type->elem_size, min(max(was, first) - first, n),
				  min(max(now, first) - first, n));
	}
}
EXPORT_SYMBOL_KARENA(__ka_chunked_poison);

/* Free all but the first @keep chunks. An arena cannot free one, so there they are kept. */
void __ka_chunked_drop(struct ka_ref ref, size_t keep)
{
	struct ka_buffer *table = &ka_chunked(ref)->chunks;
	void *const *chunks = table->data;

	while (ref.type->elems.backing == KA_BACKING_HEAP && table->len > keep) {
		struct ka_buffer chunk = { chunks[--table->len], .cap = ka_chunk_len(ref) };

		ka_store_free(ka_store(ref, &chunk, &ref.type->elems));
	}
}
EXPORT_SYMBOL_KARENA(__ka_chunked_drop);

/* The chunk table must have capacity for one more. */
static int add_chunk(struct ka_ref ref, gfp_t gfp)
{
	struct ka_buffer chunk = {};
	const struct ka_store store = ka_store(ref, &chunk, &ref.type->elems);
	const int err = ka_store_realloc(store, ka_chunk_len(ref), gfp);

	if (!err)
		*(void **)ka_store_push(ka_chunk_table(ref), 1) = chunk.data;
	return err;
}

/* Add chunks until @total elements fit. A failure drops those that were added. */
int __ka_chunked_grow(struct ka_ref ref, size_t total, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const struct ka_store table = ka_chunk_table(ref);
	const size_t had = table.raw->len;
	size_t need;
	int err;

	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	/* Whole chunks only, so that a push has just one bound to check. */
	if (total > (KA_MAX_LEN & -ka_chunk_len(ref)) ||
	    ka_store_check_len(&ref.type->elems, total))
		return -EOVERFLOW;
	need = ka_chunks_for(ref, total);
	err = need > had ? ka_store_expand(table, need - had, gfp) : 0;
	while (!err && table.raw->len < need)
		err = add_chunk(ref, gfp);
	if (err)
		__ka_chunked_drop(ref, had);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_chunked_grow);

/* Lengthen to @len, with zeroed elements. */
int __ka_chunked_extend(struct ka_ref ref, size_t len, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const int err = __ka_chunked_grow(ref, len, gfp);
	size_t n, index = ka_chunked_len(ref);

	if (err)
		return err;
	ka_chunked_set_len(ref, len);
	for (void *run; (run = ka_chunked_run(ref, index, &n)); index += n)
		memset(run, 0, n * ref.type->elem_size);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_chunked_extend);

int __ka_chunked_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	struct ka_chunked *raw = ka_chunked(ref);
	const int err = __ka_chunked_grow(ref, total, gfp);

	if (!err)
		raw->reserved = max_t(size_t, raw->reserved, ka_chunks_for(ref, total));
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_chunked_reserve);

int __ka_chunked_shrink(struct ka_ref ref, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	ka_chunked(ref)->reserved = 0;
	ka_chunked_trim(ref, 0);
	return __ka_store_shrink(ka_chunk_table(ref), gfp);
}
EXPORT_SYMBOL_KARENA(__ka_chunked_shrink);

/* The length of @to is 0 meanwhile, so that a hook sees no unfinished copy. */
static int copy_elements(struct ka_ref to, struct ka_ref from, size_t len, gfp_t gfp)
{
	struct ka_copier copier;
	size_t done;
	int err = 0;

	ka_copier_begin(&copier, to, from);
	for (done = 0; !err && done < len; done += !err)
		err = ka_copy(&copier, ka_chunked_slot(to, done), ka_chunked_slot(from, done), gfp);
	if (err)
		ka_copier_undo(&copier);
	while (err && done)
		ka_destroy(to.type, ka_chunked_slot(to, --done));
	ka_copier_end(&copier);
	return err;
}

/* Setting the length unpoisons the slots. It is then 0 again while the copy hooks run. */
int __ka_chunked_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp)
{
	const size_t len = ka_chunked_len(from);
	int err = __ka_chunked_grow(to, len, gfp);
	size_t n, index = 0;

	if (err)
		return err;
	ka_chunked_set_len(to, len);
	if (!ka_copies(to.type)) {
		for (const void *run; (run = ka_chunked_run(from, index, &n)); index += n)
			memcpy(ka_chunked_slot(to, index), run, n * to.type->elem_size);
		return 0;
	}
	ka_chunked(to)->len = 0;
	err = copy_elements(to, from, len, gfp);
	ka_chunked(to)->len = len;
	if (err)
		ka_chunked_set_len(to, 0);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_chunked_clone);
