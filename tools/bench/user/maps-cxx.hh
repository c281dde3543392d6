// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A C++ map of the template that MAP names, as the jobs want it. */

struct J(hash) {
	using is_avalanching = void;

	size_t operator()(const KEY_T &key) const { return WITH(PEER_HASH, KIND, &key); }
};

struct J(same) {
	bool operator()(const KEY_T &a, const KEY_T &b) const { return K(equal)(&a, &b); }
};

using map_t = MAP<KEY_T, VALUE_T, J(hash), J(same)>;

static __always_inline void J(begin)(map_t *)
{
}

static __always_inline int J(store)(map_t *m, KEY_T key, VALUE_T value)
{
	m->insert_or_assign(key, value);
	return 0;
}

static __always_inline VALUE_T *J(fetch)(map_t *m, KEY_T key)
{
	auto at = m->find(key);

	return at == m->end() ? nullptr : &at->second;
}

static __always_inline bool J(drop)(map_t *m, KEY_T key)
{
	return m->erase(key);
}

static __always_inline u64 J(total)(map_t *m)
{
	u64 sum = 0;

	for (auto &entry : *m)
		sum += *(u64 *)&entry.second;
	return sum;
}

static __always_inline void J(end)(map_t *)
{
}
