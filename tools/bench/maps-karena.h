/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* karena's map, as the jobs want it. */

WITH(KA_DEFINE_MAP, SIDE, KEY_T, VALUE_T, .hash = K(feed), .equal = K(equal));
typedef struct SIDE J(t);

static __always_inline void J(begin)(J(t) *m)
{
	*m = (J(t)){};
}

static __always_inline int J(store)(J(t) *m, KEY_T key, VALUE_T value)
{
	return J(put)(m, key, value, GFP_KERNEL);
}

static __always_inline VALUE_T *J(fetch)(J(t) *m, KEY_T key)
{
	return J(get)(m, key);
}

static __always_inline bool J(drop)(J(t) *m, KEY_T key)
{
	return J(remove)(m, key);
}

static __always_inline u64 J(total)(J(t) *m)
{
	u64 sum = 0;

	WITH(ka_map_for_each, SIDE, m, entry)
		sum += *(u64 *)&entry->value;
	return sum;
}

static __always_inline void J(end)(J(t) *m)
{
	J(release)(m);
}
