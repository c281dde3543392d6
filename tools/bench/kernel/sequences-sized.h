/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Included by sequences.c for each SIZE. */

static void S(blocks)(struct bench_run *run)
{
	const size_t n = run->n;
	void **blocks = (void **)scratch;

	for_each_job(run, n) {
		for (size_t i = 0; i < n; i++) {
			blocks[i] = kmalloc(SIZE, GFP_KERNEL);
			MUST(!blocks[i]);
		}
		for (size_t i = 0; i < n; i++)
			kfree(blocks[i]);
	}
}

static __always_inline void S(build_and_drop)(size_t n)
{
	ELEM *data = NULL;

	for (size_t len = 0, cap = 0; len < n; len++) {
		if (unlikely(len == cap)) {
			ELEM *grown;

			cap = cap ? 2 * cap : 1;
			grown = krealloc(data, cap * sizeof(*data), GFP_KERNEL);
			MUST(!grown);
			data = grown;
		}
		data[len] = MAKE(len);
	}
	bench_use(data);
	kfree(data);
}

static void S(push)(struct bench_run *run)
{
	TIMED(run, 0)
		for (size_t job = 0; run->ops < 2 * BENCH_OPS; job++) {
			S(build_and_drop)(length_of(run->n, job));
			run->ops += length_of(run->n, job);
		}
}

static void S(small_arrays)(struct bench_run *run)
{
	TIMED(run, BENCH_OPS)
		for (size_t job = 0; job < BENCH_OPS; job++)
			S(build_and_drop)(few(job));
}

/* An xarray holds a small value itself, and anything larger by pointer. */
static void S(xa_fill)(struct xarray *xa, size_t n)
{
	xa_init_flags(xa, XA_FLAGS_ALLOC);
	for (size_t i = 0; i < n; i++) {
		void *entry = SIZE == 4 ? xa_mk_value(i) : kmalloc(SIZE, GFP_KERNEL);
		u32 id;

		MUST(!entry);
		if (SIZE != 4)
			*(ELEM *)entry = MAKE(i);
		MUST(xa_alloc(xa, &id, entry, xa_limit_31b, GFP_KERNEL));
	}
}

static __always_inline u32 S(xa_key)(const ELEM *entry)
{
	return SIZE == 4 ? xa_to_value(entry) : entry->words[0];
}

static void S(xa_drop)(struct xarray *xa, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		void *entry = xa_erase(xa, shuffled[i]);

		if (SIZE != 4)
			kfree(entry);
	}
}

static void S(xa_adding)(struct bench_run *run)
{
	struct xarray xa;

	shuffle(run->n);
	REPEAT(run) {
		TIMED(run, run->n)
			S(xa_fill)(&xa, run->n);
		S(xa_drop)(&xa, 0, run->n);
	}
}

static void S(xa_removing)(struct bench_run *run)
{
	struct xarray xa;

	shuffle(run->n);
	REPEAT(run) {
		S(xa_fill)(&xa, run->n);
		TIMED(run, run->n)
			S(xa_drop)(&xa, 0, run->n);
	}
}

static void S(xa_getting)(struct bench_run *run)
{
	const size_t n = run->n;
	struct xarray xa;
	u32 sum = 0;

	shuffle(n);
	S(xa_fill)(&xa, n);
	for_each_job(run, n) {
		for (size_t i = 0; i < n; i++)
			sum += S(xa_key)(xa_load(&xa, shuffled[i]));
		bench_use(sum);
	}
	S(xa_drop)(&xa, 0, n);
}

static void S(xa_iterating)(struct bench_run *run)
{
	const size_t n = run->n;
	struct xarray xa;
	u32 sum = 0;

	shuffle(n);
	S(xa_fill)(&xa, n);
	S(xa_drop)(&xa, 0, n / 4);
	for_each_job(run, n - n / 4) {
		XA_STATE(xas, &xa, 0);
		void *entry;

		rcu_read_lock();
		xas_for_each(&xas, entry, ULONG_MAX)
			sum += S(xa_key)(entry);
		rcu_read_unlock();
		bench_use(sum);
	}
	S(xa_drop)(&xa, n / 4, n);
}

typedef RADIX radix_t;

static __always_inline void S(radix_fill)(radix_t *radix, size_t n)
{
	genradix_init(radix);
	for (size_t i = 0; i < n; i++) {
		ELEM *slot = genradix_ptr_alloc(radix, i, GFP_KERNEL);

		MUST(!slot);
		*slot = MAKE(i);
	}
}

static void S(radix_pushing)(struct bench_run *run)
{
	const size_t n = run->n;
	radix_t radix;

	for_each_job(run, n) {
		S(radix_fill)(&radix, n);
		genradix_free(&radix);
	}
}

static void S(radix_getting)(struct bench_run *run)
{
	const size_t n = run->n;
	radix_t radix;
	u32 sum = 0;

	shuffle(n);
	S(radix_fill)(&radix, n);
	for_each_job(run, n) {
		for (size_t i = 0; i < n; i++)
			sum += genradix_ptr(&radix, shuffled[i])->words[0];
		bench_use(sum);
	}
	genradix_free(&radix);
}

static void S(radix_iterating)(struct bench_run *run)
{
	const size_t n = run->n;
	struct genradix_iter at;
	radix_t radix;
	u32 sum = 0;
	ELEM *elem;

	S(radix_fill)(&radix, n);
	for_each_job(run, n) {
		genradix_for_each(&radix, at, elem) {
			if (at.pos == n)
				break;
			sum += elem->words[0];
		}
		bench_use(sum);
	}
	genradix_free(&radix);
}

static int S(compare)(const void *a, const void *b)
{
	return (*(const u32 *)a > *(const u32 *)b) - (*(const u32 *)a < *(const u32 *)b);
}

static void S(sorting)(struct bench_run *run)
{
	ELEM *elems = (ELEM *)scratch;
	const size_t n = run->n;

	for (size_t i = 0; i < LONGEST; i++)
		elems[i] = MAKE(noise[i]);
	TIMED(run, LONGEST / n * n)
		for (size_t at = 0; at + n <= LONGEST; at += n)
			sort(elems + at, n, SIZE, S(compare), NULL);
}

#undef SIZE
