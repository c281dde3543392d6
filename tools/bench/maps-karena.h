/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* karena's map, as the jobs want it. */

WITH(KA_DEFINE_MAP, SIDE, KEY_T, VALUE_T, .hash = K(feed), .equal = K(equal));
typedef struct SIDE map_t;

static __always_inline void J(begin)(map_t *m)
{
	*m = (map_t){};
}

static __always_inline int J(store)(map_t *m, KEY_T key, VALUE_T value)
{
	return J(put)(m, key, value, GFP_KERNEL);
}

static __always_inline VALUE_T *J(fetch)(map_t *m, KEY_T key)
{
	return J(get)(m, key);
}

static __always_inline bool J(drop)(map_t *m, KEY_T key)
{
	return J(remove)(m, key);
}

static __always_inline u64 J(total)(map_t *m)
{
	u64 sum = 0;

	WITH(ka_map_for_each, SIDE, m, entry)
		sum += *(u64 *)&entry->value;
	return sum;
}

static __always_inline void J(end)(map_t *m)
{
	J(release)(m);
}
