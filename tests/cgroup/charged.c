// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A heap that a shell can drive, so that each call is made by a process in a real cgroup. The
 * script "guest" writes commands to the parameter "do", and reads the footprint from it.
 */
#include <linux/moduleparam.h>

#include <karena/cache.h>

static struct ka_heap *heap;
static struct ka_cache *cache;

/* A size of 0 stands for the cache. */
static int fill(size_t size, size_t kib, gfp_t gfp)
{
	for (size_t bytes = 0; bytes < kib * 1024; bytes += size ?: 1040) {
		if (!(size ? ka_kvalloc(heap, size, gfp) : ka_cache_alloc(cache, gfp)))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* Leave nothing live, and as much cached as a burst does. */
static int churn(gfp_t gfp)
{
	void **list = NULL, **obj;

	for (int i = 0; i < 200000 && (obj = ka_alloc(heap, 16 << i % 4, gfp)); i++) {
		*obj = list;
		list = obj;
		cond_resched();
	}
	while ((obj = list)) {
		list = *obj;
		ka_free(heap, obj);
		cond_resched();
	}
	return 0;
}

static int create(bool account)
{
	heap = ka_heap_create("charged", &(struct ka_heap_opts){ .account = account });
	cache = heap ? ka_cache_create(heap, "charged", 1040, NULL) : NULL;
	return cache ? 0 : -ENOMEM;
}

/* The requests do not call on the OOM killer, which would end the shell. */
static int run_command(const char *text, const struct kernel_param *unused)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	size_t size, kib;

	if (sysfs_streq(text, "create") || sysfs_streq(text, "create account"))
		return create(!sysfs_streq(text, "create"));
	if (sscanf(text, "fill %zu %zu", &size, &kib) == 2)
		return fill(size, kib, gfp);
	if (sscanf(text, "fill-account %zu %zu", &size, &kib) == 2)
		return fill(size, kib, gfp | __GFP_ACCOUNT);
	if (sscanf(text, "fill-atomic %zu %zu", &size, &kib) == 2)
		return fill(size, kib, GFP_NOWAIT | __GFP_NOWARN);
	if (sysfs_streq(text, "churn"))
		return churn(gfp);
	if (!sysfs_streq(text, "empty") && !sysfs_streq(text, "destroy"))
		return -EINVAL;
	ka_free_all(heap);
	if (sysfs_streq(text, "destroy"))
		ka_heap_destroy(ka_keep(heap));
	return 0;
}

static int show_footprint(char *text, const struct kernel_param *unused)
{
	struct ka_heap_stats stats;

	ka_heap_stats(heap, &stats);
	return sysfs_emit(text, "%zu\n", stats.footprint_bytes / 1024);
}

static const struct kernel_param_ops ops = { .set = run_command, .get = show_footprint };
module_param_cb(do, &ops, NULL, 0600);

MODULE_DESCRIPTION("karena's test of cgroups");
MODULE_LICENSE("Dual MIT/GPL");
