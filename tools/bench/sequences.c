// SPDX-License-Identifier: GPL-2.0 OR MIT
/* karena's side of the arena and sequence benchmarks. */
#include "sequences.h"

#include <karena/array.h>
#include <karena/chunked_array.h>
#include <karena/order.h>
#include <karena/sparse_array.h>

u32 shuffled[LONGEST];
u64 scratch[LONGEST * 8];

void shuffle(size_t n)
{
	for (size_t i = 0; i < n; i++) {
		const size_t place = noise[i] % (i + 1);

		shuffled[i] = shuffled[place];
		shuffled[place] = i;
	}
}

#define sparse_t		struct S(sparse)
#define chunked_t		struct S(chunked)
#define F(name, call)		__ka_expand(S(name), _##call)

#define SIZE 4
#include "sequences-sized.h"
#define SIZE 16
#include "sequences-sized.h"
#define SIZE 64
#include "sequences-sized.h"

static const struct bench_entry ours[] = {
	EACH_SIZE("arena", "karena", arena),
	EACH_SIZE("push", "karena", push),
	EACH_SIZE("small arrays", "karena", small_arrays),
	EACH_SIZE("small inline arrays", "karena", inline_arrays),
	EACH_SIZE("sparse add", "karena", sparse_adding),
	EACH_SIZE("sparse remove", "karena", sparse_removing),
	EACH_SIZE("sparse get", "karena", sparse_getting),
	EACH_SIZE("sparse iterate", "karena", sparse_iterating),
	EACH_SIZE("chunked push", "karena", chunked_pushing),
	EACH_SIZE("chunked get", "karena", chunked_getting),
	EACH_SIZE("chunked iterate", "karena", chunked_iterating),
	EACH_SIZE("sort", "karena", sorting),
	{}
};

static const size_t *sizes(const char *work)
{
	static const size_t usual[] = { 200, LONGEST, 0 }, small[] = { 8, 0 };

	return strstr(work, "small") ? small : usual;
}

/* Unused capacity over every length up to LONGEST, as a share of the length. */
static void report_slack(void)
{
	ka_scoped(array_16) v = {};
	size_t karena = 0, doubling = 0;

	for (size_t len = 1, cap = 1; len <= LONGEST; len++) {
		MUST(!array_16_emplace(&v, GFP_KERNEL));
		cap *= len > cap ? 2 : 1;
		karena += array_16_slack(&v) * 1000 / len;
		doubling += (cap - len) * 1000 / len;
	}
	pr_info("figure|sequences|mean slack, %%|%zu|%d\n", karena, 10 * LONGEST);
	pr_info("figure|sequences|mean slack of doubling, %%|%zu|%d\n", doubling, 10 * LONGEST);
}

void bench_sequences(void)
{
	bench_tables("sequences", ours, sequence_peers, sizes);
	if (bench_wanted("sequences"))
		report_slack();
}
