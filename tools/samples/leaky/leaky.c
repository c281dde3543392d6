// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A module with a planted fault, for docs/finding-leaks.md to find. Each write to
 * /sys/module/leaky/parameters/round handles a batch of requests, skipping any
 * that it has already seen in that batch.
 */
#include <linux/delay.h>

#include <karena/map.h>
#include <karena/report.h>

static struct ka_heap *requests, *buffers;

KA_DEFINE_ARRAY_IN(ids, u64, KA_HEAP(requests));
KA_DEFINE_MAP_IN(tally, u64, u32, KA_HEAP(requests));

static struct ids queue;
static struct tally seen;

static noinline int note_request(u64 id)
{
	if (tally_contains(&seen, id))
		return 0;
	return tally_put(&seen, id, 1, GFP_KERNEL);
}

static int handle_batch(void)
{
	static u64 next_id;
	void *buffer = ka_alloc(buffers, 200 << 10, GFP_KERNEL);
	int err = buffer ? 0 : -ENOMEM;

	ids_clear(&queue);
	for (int i = 0; !err && i < 6000; i++)
		err = ids_push(&queue, next_id++, GFP_KERNEL);
	ka_array_for_each(ids, &queue, id)
		err = err ?: note_request(*id);
	msleep(400);
	ka_free(buffers, buffer);
	return err;
}

static int round_set(const char *text, const struct kernel_param *param)
{
	static unsigned int round;
	char name[24];
	int err;

	if (!requests)
		return -EAGAIN;
	err = handle_batch();
	ka_publish(requests, "queue", ids, &queue, GFP_KERNEL);
	ka_publish(requests, "seen", tally, &seen, GFP_KERNEL);
	snprintf(name, sizeof(name), "round %u", ++round);
	ka_checkpoint(name);
	return err;
}

static const struct kernel_param_ops round_ops = { .set = round_set };
module_param_cb(round, &round_ops, NULL, 0200);

static void leaky_exit(void)
{
	struct ka_heap *heap;

	kernel_param_lock(THIS_MODULE);
	ids_release(&queue);
	tally_release(&seen);
	heap = ka_keep(requests);
	kernel_param_unlock(THIS_MODULE);
	ka_heap_destroy(heap);
	ka_heap_destroy(buffers);
}

static int __init leaky_init(void)
{
	static const struct ka_heap_opts busy = { .hot = true };

	buffers = ka_heap_create("buffers", NULL);
	requests = buffers ? ka_heap_create("requests", &busy) : NULL;
	if (requests)
		return 0;
	ka_heap_destroy(buffers);
	return -ENOMEM;
}

module_init(leaky_init);
module_exit(leaky_exit);
MODULE_DESCRIPTION("A sample that grows without end");
MODULE_LICENSE("Dual MIT/GPL");
