// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Adding and freeing the chunks of a chunked array. Each is an array's storage. */
#include <karena/chunked_array.h>

/* An arena takes no chunk back, so those are kept for reuse. */
void __ka_chunked_drop(struct ka_chunked_ref ref, size_t keep)
{
	void *chunk;

	if (ref.layout->supply != KA_SUPPLY_HEAP)
		return;
	while (ref.raw->chunks.len > keep && ka_array_pop(ref.chunks, &chunk))
		ka_free(ref.chunks.home, chunk);
}
EXPORT_SYMBOL_KARENA(__ka_chunked_drop);

static int add_chunk(struct ka_chunked_ref ref, gfp_t gfp)
{
	struct ka_array chunk = {};
	const struct ka_ref storage = { &chunk, ref.layout, NULL, ref.chunks.home };
	const int err = ka_array_reserve(storage, ka_chunk_len(ref), gfp);

	if (err)
		return err;
	*(void **)ka_array_claim(ref.chunks, 1) = ka_array_claim(storage, chunk.cap);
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
	ref.raw->len = len;
	for (void *run; (run = ka_chunked_run(ref, index, &n)); index += n)
		memset(run, 0, n * ref.layout->size);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_chunked_extend);
