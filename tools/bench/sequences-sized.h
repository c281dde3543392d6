/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Included by sequences.c for each SIZE. */

static inline bool S(less)(const ELEM *a, const ELEM *b, void *ctx)
{
	return a->words[0] < b->words[0];
}

WITH(KA_DEFINE_ARRAY, S(array), ELEM);
WITH(KA_DEFINE_INLINE_ARRAY, S(few), ELEM, 8);
WITH(KA_DEFINE_SPARSE_ARRAY, S(sparse), ELEM);
WITH(KA_DEFINE_CHUNKED_ARRAY, S(chunked), ELEM);
WITH(KA_DEFINE_VIEW, S(view), ELEM);
WITH(KA_DEFINE_ORDER, S(order), S(view), S(less));

static void S(arena)(struct bench_run *run)
{
	ka_scoped(ka_arena) arena = {};
	const size_t n = run->n;
	void **blocks = (void **)scratch;

	for_each_job(run, n) {
		ka_arena_scope(&arena);

		for (size_t i = 0; i < n; i++) {
			blocks[i] = ka_arena_alloc(&arena, SIZE, __alignof__(ELEM), GFP_KERNEL);
			MUST(!blocks[i]);
		}
	}
}

static void S(push)(struct bench_run *run)
{
	bench_start(run);
	for (size_t job = 0; run->ops < 2 * BENCH_OPS; job++) {
		const size_t n = length_of(run->n, job);
		struct S(array) v = {};

		for (size_t i = 0; i < n; i++)
			MUST(F(array, push)(&v, MAKE(i), GFP_KERNEL));
		bench_use(F(array, data)(&v));
		F(array, release)(&v);
		run->ops += n;
	}
	bench_stop(run, 0);
}

#define BUILD_AND_DROP(run, name, declare)					\
	TIMED(run, BENCH_OPS)							\
		for (size_t job = 0; job < BENCH_OPS; job++) {			\
			declare;						\
										\
			for (size_t i = few(job); i; i--)			\
				MUST(F(name, push)(&v, MAKE(i), GFP_KERNEL));	\
			bench_use(F(name, data)(&v));				\
			F(name, release)(&v);					\
		}

static void S(small_arrays)(struct bench_run *run)
{
	BUILD_AND_DROP(run, array, struct S(array) v = {});
}

static void S(inline_arrays)(struct bench_run *run)
{
	BUILD_AND_DROP(run, few, ka_array_on_stack(S(few), v));
}

static void S(sparse_fill)(sparse_t *s, size_t n)
{
	for (size_t i = 0; i < n; i++)
		MUST(F(sparse, add)(s, MAKE(i), GFP_KERNEL) < 0);
}

static void S(sparse_adding)(struct bench_run *run)
{
	REPEAT(run) {
		sparse_t s = {};

		TIMED(run, run->n)
			S(sparse_fill)(&s, run->n);
		F(sparse, release)(&s);
	}
}

static void S(sparse_removing)(struct bench_run *run)
{
	const size_t n = run->n;

	shuffle(n);
	REPEAT(run) {
		sparse_t s = {};

		S(sparse_fill)(&s, n);
		TIMED(run, n)
			for (size_t i = 0; i < n; i++)
				F(sparse, remove)(&s, shuffled[i]);
		F(sparse, release)(&s);
	}
}

static void S(sparse_getting)(struct bench_run *run)
{
	const size_t n = run->n;
	sparse_t s = {};
	u32 sum = 0;

	shuffle(n);
	S(sparse_fill)(&s, n);
	for_each_job(run, n) {
		for (size_t i = 0; i < n; i++)
			sum += F(sparse, get)(&s, shuffled[i])->words[0];
		bench_use(sum);
	}
	F(sparse, release)(&s);
}

static void S(sparse_iterating)(struct bench_run *run)
{
	const size_t n = run->n;
	sparse_t s = {};
	u32 sum = 0;

	shuffle(n);
	S(sparse_fill)(&s, n);
	for (size_t i = 0; i < n / 4; i++)
		F(sparse, remove)(&s, shuffled[i]);
	for_each_job(run, n - n / 4) {
		WITH(ka_sparse_array_for_each, S(sparse), &s, it)
			sum += it->words[0];
		bench_use(sum);
	}
	F(sparse, release)(&s);
}

static __always_inline void S(chunked_fill)(chunked_t *c, size_t n)
{
	for (size_t i = 0; i < n; i++)
		MUST(F(chunked, push)(c, MAKE(i), GFP_KERNEL));
}

static void S(chunked_pushing)(struct bench_run *run)
{
	const size_t n = run->n;

	for_each_job(run, n) {
		chunked_t c = {};

		S(chunked_fill)(&c, n);
		bench_use(F(chunked, last)(&c));
		F(chunked, release)(&c);
	}
}

static void S(chunked_getting)(struct bench_run *run)
{
	const size_t n = run->n;
	chunked_t c = {};
	u32 sum = 0;

	shuffle(n);
	S(chunked_fill)(&c, n);
	for_each_job(run, n) {
		for (size_t i = 0; i < n; i++)
			sum += F(chunked, get)(&c, shuffled[i])->words[0];
		bench_use(sum);
	}
	F(chunked, release)(&c);
}

static void S(chunked_iterating)(struct bench_run *run)
{
	const size_t n = run->n;
	chunked_t c = {};
	u32 sum = 0;

	S(chunked_fill)(&c, n);
	for_each_job(run, n) {
		WITH(ka_chunked_array_for_each, S(chunked), &c, it)
			sum += it->words[0];
		bench_use(sum);
	}
	F(chunked, release)(&c);
}

static void S(sorting)(struct bench_run *run)
{
	ELEM *elems = (ELEM *)scratch;
	const size_t n = run->n;

	for (size_t i = 0; i < LONGEST; i++)
		elems[i] = MAKE(noise[i]);
	TIMED(run, LONGEST / n * n)
		for (size_t at = 0; at + n <= LONGEST; at += n)
			F(order, sort)(F(view, of)(elems + at, n), NULL);
}

#undef SIZE
