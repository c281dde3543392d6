// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Adding and freeing the chunks of a chunked array. Each is an array's storage. */
#include <karena/chunked_array.h>

void __ka_chunked_show(struct ka_chunked_ref ref, size_t was, size_t now)
{
	const size_t n = ka_chunk_len(ref);

	for (size_t first = min(was, now) & -n; first < max(was, now); first += n) {
		const struct ka_array chunk = { ka_chunked_slot(ref, first), .cap = n };

		__ka_array_show(chunk, ref.layout->size, min(max(was, first) - first, n),
				min(max(now, first) - first, n));
	}
}
EXPORT_SYMBOL_KARENA(__ka_chunked_show);

/* An arena takes no chunk back, so those are kept for reuse. */
void __ka_chunked_drop(struct ka_chunked_ref ref, size_t keep)
{
	struct ka_array chunk;

	if (ref.layout->supply != KA_SUPPLY_HEAP)
		return;
	while (ref.raw->chunks.len > keep && ka_array_pop(ref.chunks, &chunk.data)) {
		chunk.len = 0;
		chunk.cap = ka_chunk_len(ref);
		ka_array_free((struct ka_ref){ &chunk, ref.layout, NULL, ref.chunks.home });
	}
}
EXPORT_SYMBOL_KARENA(__ka_chunked_drop);

static int add_chunk(struct ka_chunked_ref ref, gfp_t gfp)
{
	struct ka_array chunk = {};
	const struct ka_ref storage = { &chunk, ref.layout, NULL, ref.chunks.home };
	const int err = ka_array_reserve(storage, ka_chunk_len(ref), gfp);

	if (err)
		return err;
	*(void **)ka_array_claim(ref.chunks, 1) = chunk.data;
	return 0;
}

int __ka_chunked_grow(struct ka_chunked_ref ref, size_t total, gfp_t gfp)
{
	const size_t had = ref.raw->chunks.len;
	size_t need;
	int err;

	/* Whole chunks only, so that a push has just one bound to check. */
	if (total > (KA_MAX_LEN & -ka_chunk_len(ref)) || ka_array_refusal(ref.layout, total))
		return -EOVERFLOW;
	need = ka_chunks_for(ref, total);
	err = need > had ? ka_array_expand(ref.chunks, need - had, gfp) : 0;
	while (!err && ref.raw->chunks.len < need)
		err = add_chunk(ref, gfp);
	if (err)
		__ka_chunked_drop(ref, had);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_chunked_grow);

int __ka_chunked_extend(struct ka_chunked_ref ref, size_t len, gfp_t gfp)
{
	const int err = __ka_chunked_grow(ref, len, gfp);
	size_t n, index = ref.raw->len;

	if (err)
		return err;
	ka_chunked_set_len(ref, len);
	for (void *run; (run = ka_chunked_run(ref, index, &n)); index += n)
		memset(run, 0, n * ref.layout->size);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_chunked_extend);
