// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A khash table, as the jobs want it. */

static __always_inline khint_t J(hash)(KEY_T key)
{
	return WITH(PEER_HASH, KIND, &key);
}

static __always_inline bool J(same)(KEY_T a, KEY_T b)
{
	return K(equal)(&a, &b);
}

WITH(KHASH_INIT, SIDE, KEY_T, VALUE_T, 1, J(hash), J(same))
using map_t = WITH(khash_t, SIDE) *;

static __always_inline void J(begin)(map_t *m)
{
	*m = WITH(kh_init, SIDE);
}

static __always_inline int J(store)(map_t *m, KEY_T key, VALUE_T value)
{
	int fresh;
	const khint_t at = WITH(kh_put, SIDE, *m, key, &fresh);

	kh_value(*m, at) = value;
	return fresh < 0;
}

static __always_inline VALUE_T *J(fetch)(map_t *m, KEY_T key)
{
	const khint_t at = WITH(kh_get, SIDE, *m, key);

	return at == kh_end(*m) ? nullptr : &kh_value(*m, at);
}

static __always_inline bool J(drop)(map_t *m, KEY_T key)
{
	const khint_t at = WITH(kh_get, SIDE, *m, key);

	WITH(kh_del, SIDE, *m, at);
	return at != kh_end(*m);
}

static __always_inline u64 J(total)(map_t *m)
{
	u64 sum = 0;

	for (khint_t at = 0; at != kh_end(*m); at++)
		if (kh_exist(*m, at))
			sum += *(u64 *)&kh_value(*m, at);
	return sum;
}

static __always_inline void J(end)(map_t *m)
{
	WITH(kh_destroy, SIDE, *m);
}
