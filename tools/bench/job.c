// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The whole job, on karena's arena and containers. */
#include "job.h"

#include <karena/map.h>

const char *const header_names[NAMES] = {
	"accept", "accept-encoding", "accept-language", "authorization", "cache-control",
	"connection", "content-length", "content-type", "cookie", "date", "etag", "host",
	"if-modified-since", "if-none-match", "origin", "pragma", "range", "referer",
	"transfer-encoding", "upgrade-insecure-requests", "user-agent", "via", "x-forwarded-for",
	"x-request-id",
};

KA_DEFINE_ARRAY_IN(values, u32, KA_INLINE_THEN(4, KA_ARENA));
KA_DEFINE_MAP_IN(headers, struct ka_bytes, struct values, KA_ARENA, KA_BYTES_KEYS);

static int handle(struct ka_arena *arena, size_t request, u64 *total)
{
	struct headers map;
	u64 sum = 0;

	headers_init(&map, arena);
	if (headers_reserve(&map, NAMES, GFP_KERNEL))
		return -ENOMEM;
	for (size_t i = 0; i < headers_in(request); i++) {
		const char *name = header_names[header_of(request, i) % NAMES];
		const size_t len = strlen(name);
		char *copy = ka_arena_alloc(arena, len + 1, 1, GFP_KERNEL);
		struct headers_entry *entry;
		bool added;

		if (!copy)
			return -ENOMEM;
		memcpy(copy, name, len + 1);
		entry = headers_find_or_add(&map, (struct ka_bytes){ copy, len }, &added,
					    GFP_KERNEL);
		if (entry && added)
			values_init(&entry->value, arena);
		if (!entry || values_push(&entry->value, header_of(request, i), GFP_KERNEL))
			return -ENOMEM;
	}
	ka_map_for_each(headers, &map, entry)
		ka_array_for_each(values, &entry->value, value)
			sum += *value ^ entry->key.len;
	*total += sum;
	return 0;
}

void job_on_karena(struct bench_run *run)
{
	ka_scoped(ka_arena) arena = {};
	u64 total = 0;

	bench_start(run);
	for (size_t request = 0; request < REQUESTS; request++) {
		MUST(handle(&arena, request, &total));
		ka_arena_reset(&arena);
	}
	bench_stop(run, REQUESTS);
	job_check(total);
}

void job_check(u64 total)
{
	static u64 agreed;

	if (agreed && total != agreed)
		bench_fail("the sides of the job disagree");
	agreed = total;
}

void bench_job(void)
{
	bench_compare("job", "a request of 8 to 39 headers", job_sides, 0);
}
