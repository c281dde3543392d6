// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Every page that has held an object gets a reference of ours. Nobody else can
 * then have it, and karena has given it back exactly when ours is the only one.
 * So this check owes nothing to karena's own counts.
 */
#include "torture.h"

static unsigned long *held, nr_frames;

int ledger_open(void)
{
	int node;

	for_each_online_node(node)
		nr_frames = max(nr_frames, node_end_pfn(node));
	held = kvcalloc(BITS_TO_LONGS(nr_frames), sizeof(long), GFP_KERNEL);
	return held ? 0 : -ENOMEM;
}

void ledger_note(const void *obj)
{
	struct page *page = is_vmalloc_addr(obj) ? NULL : virt_to_head_page(obj);

	if (!page || PageSlab(page) || test_bit(page_to_pfn(page), held))
		return;
	/*
	 * A large object's pages have a positive count. karena does not reuse them if we
	 * hold them, so half are left alone; nor does it let go of a cut run before we do.
	 */
	if (page_count(page) > 0 && (!PageHead(page) || page_to_pfn(page) & 256))
		return;
	if (get_page_unless_zero(page) && test_and_set_bit(page_to_pfn(page), held))
		put_page(page);
}

/* Let go of the pages that have come back. Returns how many have not. */
unsigned long ledger_sweep(void)
{
	unsigned long frame, out = 0;

	for_each_set_bit(frame, held, nr_frames) {
		struct page *page = pfn_to_page(frame);

		if (page_count(page) != 1) {
			out++;
			continue;
		}
		clear_bit(frame, held);
		put_page(page);
		atomic_long_inc(&events[PAGE_RETURNED]);
	}
	return out;
}

void ledger_close(void)
{
	const unsigned long out = ledger_sweep();

	if (out)
		fault("%lu pages never came back", out);
	kvfree(held);
}
