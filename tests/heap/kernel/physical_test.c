// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What devices and the network stack see of an object, with kmalloc as the control. */
#include "../../support/support.h"

#include <karena/arena.h>

#include <linux/dma-mapping.h>
#include <linux/net.h>
#include <linux/vmalloc.h>

static const size_t sizes[] = {
	8, 256, 4096, 5000, 9000, 12288, 16384, 20000, 32768, 65536, 100000, MIB,
};

static bool is_large(size_t size)
{
	return size > min_t(size_t, KMALLOC_MAX_CACHE_SIZE, KA_MAX_POOLED);
}

static bool may_be_sent_in_place(const char *obj, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE_SIZE)
		if (sendpage_ok(virt_to_page(obj + at)))
			return true;
	return sendpage_ok(virt_to_page(obj + size - 1));
}

/* Near a limit, pages are cut to size, and each has its own count. */
static void start_cutting(struct kunit *test)
{
	remake_heap(test, 48 * MIB);
	must_kvalloc(test, 7 * MIB);
}

/* As copy_page_to_iter(), hardened usercopy and a holder of one reference all expect. */
static void an_object_is_within_one_compound_page(struct kunit *test)
{
	for (size_t limit = 0; limit <= 512 * MIB; limit += 512 * MIB) {
		remake_heap(test, limit);
		for (size_t size = 3000; size < MIB; size += size / 5) {
			ka_free(test->priv, must_kvalloc(test, size));
			for (int i = 0; i < 5; i++) {
				char *obj = must_alloc(test, size);

				KUNIT_EXPECT_PTR_EQ(test, virt_to_head_page(obj),
						    virt_to_head_page(obj + size - 1));
			}
			ka_free_all(test->priv);
		}
	}
}

static void only_pages_of_one_object_pass_sendpage_ok(struct kunit *test)
{
	void *control = kunit_kmalloc(test, 256, GFP_KERNEL);

	need_pools(test);
	KUNIT_EXPECT_FALSE(test, may_be_sent_in_place(control, 256));
	for (int cut = 0; cut < 2; cut++) {
		if (cut)
			start_cutting(test);
		for (size_t i = 0; i < 8 * ARRAY_SIZE(sizes); i++) {
			const size_t size = sizes[i / 8];
			const void *obj = must_alloc(test, size);

			KUNIT_EXPECT_EQ(test, may_be_sent_in_place(obj, size), is_large(size));
		}
		ka_free_all(test->priv);
	}
}

/* A rewind hands the same bytes out again, whoever holds their page. */
static void no_arena_block_passes_sendpage_ok(struct kunit *test)
{
	for (int round = 0; round < 4; round++) {
		struct ka_arena arena;

		if (round == 2)
			start_cutting(test);
		ka_arena_init(&arena, test->priv);
		for (size_t size = 256; size < 12 * MIB; size += size / 2) {
			const char *block = ka_arena_alloc(&arena, size, 8, GFP_KERNEL), *last;

			KUNIT_ASSERT_NOT_NULL(test, block);
			last = block + size - 1;
			KUNIT_EXPECT_FALSE(test, is_vmalloc_addr(block) ?
					   sendpage_ok(vmalloc_to_page(last)) :
					   may_be_sent_in_place(block, size));
		}
		if (round % 2 == 0)
			ka_arena_release(&arena);
		ka_free_all(test->priv);
	}
}

static void raising_a_limit_ends_the_cutting(struct kunit *test)
{
	char *obj;

	start_cutting(test);
	stay_on_this_cpu();
	ka_free(test->priv, must_alloc(test, 20000));
	ka_heap_set_limit(test->priv, 0);
	obj = must_alloc(test, 20000);
	KUNIT_EXPECT_PTR_EQ(test, virt_to_head_page(obj), virt_to_head_page(obj + 19999));
	ka_free_all(test->priv);
}

/* As a sender does with a large kmalloc(): one reference, to any page, stands for all. */
static void expect_kept_while_held(struct kunit *test, size_t size, size_t offset)
{
	char *obj = memset(must_alloc(test, size), 1, size);
	struct page *page = virt_to_head_page(obj + offset);
	const bool cut = !PageHead(page);

	get_page(page);
	ka_free(test->priv, obj);
	ka_free(test->priv, memset(must_alloc(test, size), 2, size));
	ka_heap_trim(test->priv);
	ka_free(test->priv, memset(must_alloc(test, size), 3, size));
	KUNIT_EXPECT_TRUE_MSG(test, all_bytes(obj, 1, size), "%zu bytes", size);
	KUNIT_EXPECT_TRUE(test, cut || page_count(page) == 1);
	put_page(page);
	/* Once it is free it may be anybody's, but no longer with karena's high count. */
	ka_heap_trim(test->priv);
	EVENTUALLY(test, page_count(page) < 1000);
}

static void pages_that_are_held_keep_their_contents(struct kunit *test)
{
	need_pools(test);
	stay_on_this_cpu();
	for (int cut = 0; cut < 2; cut++) {
		if (cut)
			start_cutting(test);
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			if (is_large(sizes[i]))
				expect_kept_while_held(test, sizes[i], i % 2 ? sizes[i] - 1 : 0);
		ka_free_all(test->priv);
	}
}

static void what_kmalloc_refuses_is_refused(struct kunit *test)
{
	const size_t size = KMALLOC_MAX_SIZE + 1;
	struct ka_heap *heap = test->priv;
	void *obj = must_alloc(test, 100);

	KUNIT_EXPECT_NULL(test, ka_alloc(heap, size, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_alloc_node(heap, size, 0, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_alloc_aligned(heap, 64, 2 * KMALLOC_MAX_SIZE, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, ka_realloc(heap, obj, size, GFP_KERNEL));
	ka_free(heap, obj);
}

static void vmalloc_memory_becomes_contiguous_through_ka_realloc(struct kunit *test)
{
	void *obj = memset(must_alloc(test, 5 * MIB), 3, 5 * MIB);

	obj = ka_realloc(test->priv, obj, 100000, GFP_KERNEL);
	KUNIT_EXPECT_TRUE(test, obj && !is_vmalloc_addr(obj) && all_bytes(obj, 3, 100000));
	ka_free(test->priv, obj);
}

/* How much of the alignment that DMA needs a size always gets from kmalloc(). */
static size_t kmalloc_line(size_t size)
{
	const size_t bucket = kmalloc_size_roundup(size);

	return min_t(size_t, bucket & -bucket, dma_get_cache_alignment());
}

static void expect_own_lines(struct kunit *test, const void *obj, size_t size)
{
	const size_t line = kmalloc_line(size);
	/* Otherwise the usable size is what was asked for, and the rest is not to be seen. */
	const bool rounded = !KA_SANITIZED && stats_of(test->priv).backend == KA_BACKEND_BINNED;

	KUNIT_ASSERT_TRUE_MSG(test, obj && IS_ALIGNED((unsigned long)obj, line) &&
			      (!rounded || ka_usable_size(test->priv, obj) >= ALIGN(size, line)),
			      "%zu bytes at %lx", size, (unsigned long)obj);
}

static void objects_share_no_cache_line_that_kmallocs_do_not(struct kunit *test)
{
	void *grown = NULL, *objs[3];

	if (dma_get_cache_alignment() <= KA_MIN_ALIGN)
		kunit_skip(test, "needs an architecture where DMA may not be coherent");
	for (size_t size = 1; size < 1100; size += 3) {
		KUNIT_ASSERT_EQ(test, ka_alloc_bulk(test->priv, size, 3, objs, GFP_KERNEL), 0);
		for (size_t i = 0; i < ARRAY_SIZE(objs); i++) {
			expect_own_lines(test, objs[i], size);
			objs[i] = ka_realloc(test->priv, objs[i], size * 2 / 3 + 1, GFP_KERNEL);
			expect_own_lines(test, objs[i], size * 2 / 3 + 1);
		}
		ka_free_bulk(test->priv, ARRAY_SIZE(objs), objs);
		grown = ka_realloc(test->priv, grown, size, GFP_KERNEL);
		expect_own_lines(test, grown, size);
		/* A constant size does not always go through the table. */
		expect_own_lines(test, ka_alloc(test->priv, 144, GFP_KERNEL), 144);
	}
	ka_free_all(test->priv);
}

/* tests/matrix gives one guest memory above 4 GiB. Elsewhere the zone is all that there is. */
static void dma32_memory_is_in_its_zone(struct kunit *test)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		const gfp_t gfp = GFP_KERNEL | __GFP_DMA32;
		char *obj;

		ka_free(test->priv, must_alloc(test, sizes[i / 2]));
		obj = i % 2 ? ka_alloc(test->priv, sizes[i / 2], gfp) :
			      ka_kvalloc(test->priv, sizes[i / 2], gfp);
		KUNIT_ASSERT_TRUE(test, obj && !is_vmalloc_addr(obj));
		KUNIT_EXPECT_LE(test, (int)page_zonenum(virt_to_page(obj)), (int)gfp_zone(gfp));
		ka_free(test->priv, obj);
	}
}

static void alignment_padding_counts_against_a_limit(struct kunit *test)
{
	struct ka_heap *heap = remake_heap(test, MIB);
	void *obj = ka_kvalloc_aligned(heap, 64, 16 * MIB, GFP_KERNEL);

	/* Only from the page allocator can it come without padding. */
	KUNIT_EXPECT_TRUE(test, !obj || !is_vmalloc_addr(obj));
	ka_free(heap, obj);
}

/* A slab's counters are two halves of which each may be the objects in use, and a flag. */
static void no_tag_can_be_a_slabs_counters(struct kunit *test)
{
	need_pools(test);
	for (int i = 0; i < 64; i++) {
		unsigned long tag;

		remake_heap(test, 0);
		tag = page_private(virt_to_head_page(must_alloc(test, 64)));
		KUNIT_EXPECT_TRUE(test, upper_32_bits(tag) || (tag & BIT(15) && tag & BIT(31)));
		ka_free_all(test->priv);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_object_is_within_one_compound_page),
	KUNIT_CASE(only_pages_of_one_object_pass_sendpage_ok),
	KUNIT_CASE(no_arena_block_passes_sendpage_ok),
	KUNIT_CASE(raising_a_limit_ends_the_cutting),
	KUNIT_CASE(pages_that_are_held_keep_their_contents),
	KUNIT_CASE(what_kmalloc_refuses_is_refused),
	KUNIT_CASE(vmalloc_memory_becomes_contiguous_through_ka_realloc),
	KUNIT_CASE(objects_share_no_cache_line_that_kmallocs_do_not),
	KUNIT_CASE(dma32_memory_is_in_its_zone),
	KUNIT_CASE(alignment_padding_counts_against_a_limit),
	KUNIT_CASE(no_tag_can_be_a_slabs_counters),
	{}
};

HEAP_SUITE(physical, binned, cases);
HEAP_SUITE(physical, cold, cases);
HEAP_SUITE(physical, system, cases);
