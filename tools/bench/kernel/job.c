// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The whole job, on kmalloc, krealloc and a hash table of the kernel's. */
#include "../job.h"

#include <linux/hashtable.h>
#include <linux/jhash.h>

struct header {
	struct hlist_node node;
	char *name;
	size_t name_len;
	u32 *values, len, cap;
};

struct request {
	DECLARE_HASHTABLE(table, 5);
};

/* Takes @name. */
static struct header *find_or_add(struct request *req, char *name, size_t len)
{
	const u32 hash = jhash(name, len, 0);
	struct header *header;

	hash_for_each_possible(req->table, header, node, hash) {
		if (header->name_len == len && !memcmp(header->name, name, len)) {
			kfree(name);
			return header;
		}
	}
	header = kmalloc(sizeof(*header), GFP_KERNEL);
	if (header) {
		*header = (struct header){ .name = name, .name_len = len };
		hash_add(req->table, &header->node, hash);
	}
	return header;
}

static int append(struct header *header, u32 value)
{
	if (header->len == header->cap) {
		const u32 cap = max(4U, 2 * header->cap);
		u32 *values = krealloc_array(header->values, cap, sizeof(value), GFP_KERNEL);

		if (!values)
			return -ENOMEM;
		header->values = values;
		header->cap = cap;
	}
	header->values[header->len++] = value;
	return 0;
}

static void job_on_kmalloc(struct bench_run *run)
{
	struct hlist_node *next;
	struct header *header;
	struct request req;
	u64 total = 0;
	int bucket;

	bench_start(run);
	for (size_t request = 0; request < REQUESTS; request++) {
		hash_init(req.table);
		for (size_t i = 0; i < headers_in(request); i++) {
			const char *name = header_names[header_of(request, i) % NAMES];
			const size_t len = strlen(name);
			char *copy = kmemdup(name, len + 1, GFP_KERNEL);

			header = copy ? find_or_add(&req, copy, len) : NULL;
			MUST(!header || append(header, header_of(request, i)));
		}
		hash_for_each_safe(req.table, bucket, next, header, node) {
			for (size_t i = 0; i < header->len; i++)
				total += header->values[i] ^ header->name_len;
			kfree(header->values);
			kfree(header->name);
			kfree(header);
		}
	}
	bench_stop(run, REQUESTS);
	job_check(total);
}

const struct bench_side job_sides[] = {
	{ "karena", job_on_karena }, { "kmalloc", job_on_kmalloc }, {}
};
