// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The C++ library's ways to do what the sequence benchmarks do. */
#include <algorithm>
#include <cstdlib>
#include <deque>
#include <vector>

extern "C" {
#include "../sequences.h"
}

template <class E> static E make(size_t key)
{
	return E{ { (u32)key } };
}

template <class E> static void blocks(bench_run *run)
{
	const size_t n = run->n;
	void **blocks = (void **)scratch;

	for_each_job(run, n) {
		for (size_t i = 0; i < n; i++)
			blocks[i] = malloc(sizeof(E));
		for (size_t i = 0; i < n; i++)
			free(blocks[i]);
	}
}

template <class C> static __always_inline void fill(C &c, size_t n)
{
	for (size_t i = 0; i < n; i++)
		c.emplace_back().words[0] = i;
	bench_use(&c.back());
}

template <class E> static void push(bench_run *run)
{
	TIMED(run, 0) for (size_t job = 0; run->ops < 2 * BENCH_OPS; job++) {
		std::vector<E> v;

		fill(v, length_of(run->n, job));
		run->ops += v.size();
	}
}

template <class E> static void small_arrays(bench_run *run)
{
	TIMED(run, BENCH_OPS) for (size_t job = 0; job < BENCH_OPS; job++) {
		std::vector<E> v;

		fill(v, few(job));
	}
}

template <class E> static void deque_pushing(bench_run *run)
{
	const size_t n = run->n;

	for_each_job(run, n) {
		std::deque<E> d;

		fill(d, n);
	}
}

template <class E> static void deque_getting(bench_run *run)
{
	const size_t n = run->n;
	std::deque<E> d;
	u32 sum = 0;

	shuffle(n);
	fill(d, n);
	for_each_job(run, n) {
		for (size_t i = 0; i < n; i++)
			sum += d[shuffled[i]].words[0];
		bench_use(sum);
	}
}

template <class E> static void deque_iterating(bench_run *run)
{
	const size_t n = run->n;
	std::deque<E> d;
	u32 sum = 0;

	fill(d, n);
	for_each_job(run, n) {
		for (const E &elem : d)
			sum += elem.words[0];
		bench_use(sum);
	}
}

template <class E> static void sorting(bench_run *run)
{
	E *elems = (E *)scratch;
	const size_t n = run->n;

	for (size_t i = 0; i < LONGEST; i++)
		elems[i] = make<E>(noise[i]);
	TIMED(run, LONGEST / n * n) for (size_t at = 0; at + n <= LONGEST; at += n)
		std::sort(elems + at, elems + at + n,
			  [](const E &a, const E &b) { return a.words[0] < b.words[0]; });
}

#define EACH_TYPE(work, side, fn)			\
	{ work, "4 B", { side, fn<elem_4> } },		\
	{ work, "16 B", { side, fn<elem_16> } },	\
	{ work, "64 B", { side, fn<elem_64> } }

const bench_entry sequence_peers[] = {
	EACH_TYPE("arena", "malloc", blocks),
	EACH_TYPE("push", "std::vector", push),
	EACH_TYPE("small arrays", "std::vector", small_arrays),
	EACH_TYPE("small inline arrays", "std::vector", small_arrays),
	EACH_TYPE("chunked push", "std::deque", deque_pushing),
	EACH_TYPE("chunked get", "std::deque", deque_getting),
	EACH_TYPE("chunked iterate", "std::deque", deque_iterating),
	EACH_TYPE("sort", "std::sort", sorting),
	{}
};
