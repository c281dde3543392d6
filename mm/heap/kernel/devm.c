// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Heaps that are emptied and destroyed by a devres action, when their device is unbound. */
#include "../heap.h"

#include <linux/device.h>

static void unbind(void *heap)
{
	ka_free_all(heap);
	ka_heap_destroy(heap);
}

struct ka_heap *devm_ka_heap_create(struct device *dev, const char *name,
				    const struct ka_heap_opts *opts)
{
	struct ka_heap *heap = ka_heap_create(name ?: dev_name(dev), opts);

	if (!heap || !devm_add_action_or_reset(dev, unbind, heap))
		return heap;
	dev_err(dev, "cannot create a heap: out of memory\n");
	return NULL;
}
EXPORT_SYMBOL_KARENA(devm_ka_heap_create);
