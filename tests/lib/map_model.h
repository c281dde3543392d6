/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Random operations on one map type. Define TYPE, INIT(m), FIXED (or 0) and SORTED first. */

static void T(check)(struct trial *trial, const struct TYPE *m, struct model *model)
{
	size_t seen = 0;
	u32 last = 0;

	KUNIT_ASSERT_EQ(trial->test, T(len)(m), model->len);
	WITH(EACH, TYPE, m, entry) {
		const u32 key = value_of(&entry->key);
		const int index = T(index_of)(m, entry);

		/* An index is learnt once, and must then stay. */
		if (!SORTED && key < KEYS && model->index[key] < 0)
			model->index[key] = index;
		if (key >= KEYS || !model->live[key] ||
		    value_of(&entry->value) != model->value[key] ||
		    T(find)(m, entry->key) != index || T(at)(m, index) != entry ||
		    (SORTED ? seen && key <= last : model->index[key] != index))
			KUNIT_FAIL(trial->test, "key %u at index %d is wrong", key, index);
		last = key;
		seen++;
	}
	KUNIT_ASSERT_EQ(trial->test, seen, model->len);
}

/* The address of entry 0, whether or not there is one. */
static const void *T(base)(const struct TYPE *m)
{
	WITH(EACH, TYPE, m, entry)
		return entry - T(index_of)(m, entry);
	return NULL;
}

#define TRY(call)	ATTEMPT_IN_PLACE(trial, call, T(check)(trial, m, model), T(base)(m))

/* A dying key must be gone already. At times it takes the next key along. */
static void T(reenter)(const struct owner *dying, void *arg)
{
	struct reentry *re = arg;
	const int index = T(find)(re->m, *dying);
	u32 next = (value_of(dying) + 1) % KEYS;

	KUNIT_ASSERT_TRUE(re->trial->test,
			  index < 0 || T(at)(re->m, index)->key.value != dying->value);
	if (re->depth == 2 || random_below(&re->trial->seed, 4))
		return;
	re->depth++;
	if (T(remove)(re->m, (struct owner){ &next }))
		model_remove(re->model, next);
	re->depth--;
}

/* Put an entry's own key, with its own value or a new one. */
static void T(put_own)(struct trial *trial, struct TYPE *m, struct model *model, u32 k, u32 v)
{
	const entry_t *entry = T(at)(m, T(find)(m, (struct owner){ &k }));
	const struct owner value = v % 2 ? entry->value : owner_of(v);

	KUNIT_ASSERT_EQ(trial->test, T(put)(m, entry->key, value, GFP_KERNEL), 0);
	model_put(model, k, value_of(&value));
}

static int T(find_or_add_status)(struct TYPE *m, struct owner key, entry_t **entry, bool *added)
{
	*entry = T(find_or_add)(m, key, added, GFP_KERNEL);
	return *entry ? 0 : FIXED ? -ENOSPC : -ENOMEM;
}

static void T(add_one)(struct trial *trial, struct TYPE *m, struct model *model, u32 k, u32 v)
{
	const bool had = model->live[k], full = FIXED && !had && model->len == FIXED;
	struct owner key = owner_of(k), value = owner_of(v), *held = NULL;
	bool key_taken = !full, value_taken = !full, added = false;
	const u32 was = had ? model->value[k] : 0;
	int got, want = full ? -ENOSPC : 0;
	entry_t *entry = NULL;

	switch (random_below(&trial->seed, 4)) {
	case 0:
		got = TRY(T(put)(m, key, value, GFP_KERNEL));
		break;
	case 1:
		got = TRY(T(exchange)(m, key, &value, GFP_KERNEL));
		want += had;
		value_taken &= !had;
		KUNIT_ASSERT_EQ(trial->test, value_of(&value), had ? was : v);
		break;
	case 2:
		got = TRY(T(add)(m, key, value, &held, GFP_KERNEL));
		want = had ? -EEXIST : want;
		key_taken &= !had;
		value_taken &= !had;
		v = had ? was : v;
		KUNIT_ASSERT_TRUE(trial->test, full || value_of(held) == v);
		break;
	default:
		got = TRY(T(find_or_add_status)(m, key, &entry, &added));
		key_taken = added;
		value_taken = false;
		v = was;
		KUNIT_ASSERT_TRUE(trial->test, full ||
				  (added == !had && value_of(&entry->value) == v));
	}
	KUNIT_ASSERT_EQ(trial->test, got, want);
	if (!key_taken)
		owner_destroy(&key);
	if (!value_taken)
		owner_destroy(&value);
	if (!full)
		model_put(model, k, v);
}

static void T(remove_one)(struct trial *trial, struct TYPE *m, struct model *model, u32 k)
{
	const struct owner key = { &k }, *value = T(get)(m, key);
	const bool had = model->live[k];
	entry_t out;

	KUNIT_ASSERT_EQ(trial->test, T(contains)(m, key), had);
	KUNIT_ASSERT_TRUE(trial->test, had ? value_of(value) == model->value[k] : !value);
	if (k % 3 == 0) {
		KUNIT_ASSERT_EQ(trial->test, T(remove)(m, key), had);
	} else if (k % 3 == 1 && had) {
		KUNIT_ASSERT_EQ(trial->test, T(remove_at)(m, T(find)(m, key)), 0);
	} else if (T(take)(m, key, &out)) {
		KUNIT_ASSERT_EQ(trial->test, value_of(&out.value), model->value[k]);
		owner_destroy(&out.key);
		owner_destroy(&out.value);
	}
	model_remove(model, k);
}

static bool T(key_is_multiple)(const entry_t *entry, void *of)
{
	return owner_is_multiple(&entry->key, of);
}

/* Combine with a map that has one key in @step. */
static void T(combine)(struct trial *trial, struct TYPE *m, struct TYPE *other, struct model *model)
{
	const u32 step = 7 + random_below(&trial->seed, 9), op = random_below(&trial->seed, 5);
	bool subset = true;
	int err = 0;

	for (u32 k = 0; k < KEYS; k += step) {
		const struct owner key = owner_of(k), value = owner_of(k);

		KUNIT_ASSERT_EQ(trial->test, T(put)(other, key, value, GFP_KERNEL), 0);
		subset &= model->live[k];
	}
	KUNIT_ASSERT_EQ(trial->test, T(is_subset)(other, m), subset);
	if (step % 2)
		KUNIT_ASSERT_EQ(trial->test, T(shrink)(m, GFP_KERNEL), 0);	/* to be full */
	if (op == 0)
		T(intersect)(m, other);
	else if (op == 1)
		T(subtract)(m, other);
	else if (op == 2)
		T(remove_if)(m, T(key_is_multiple), (void *)&step);
	else
		err = TRY(T(union)(m, other, GFP_KERNEL));
	KUNIT_ASSERT_TRUE(trial->test, !err || (FIXED && err == -ENOSPC));
	for (u32 k = 0; !err && k < KEYS; k++) {
		if (op < 3 && !(k % step) != !op)
			model_remove(model, k);
		else if (op >= 3 && k % step == 0 && !model->live[k])
			model_put(model, k, k);
	}
	T(clear)(other);
}

#if SORTED
/* Some keys come again with the very owners that they had, in the map or earlier in the batch. */
static void T(rearrange)(struct trial *trial, struct TYPE *m, struct model *model)
{
	entry_t *batch = ka_alloc(test_heap, 6 * sizeof(*batch), GFP_KERNEL | __GFP_NOFAIL);
	u32 keys[6], values[6];

	for (u32 i = 0; i < 6; i += 2) {
		u32 k = random_below(&trial->seed, KEYS / 3) * 3 + i / 2;
		const int own = T(find)(m, (struct owner){ &k });

		batch[i].key = own >= 0 && k % 2 ? T(at)(m, own)->key : owner_of(k);
		batch[i].value = owner_of(i);
		batch[i + 1] = batch[i];
		if (random_below(&trial->seed, 2))
			batch[i + 1].value = owner_of(i + 1);
		keys[i] = k;
		values[i] = value_of(&batch[i + 1].value);
	}
	on_destroy_key.fn = NULL;
	KUNIT_ASSERT_EQ(trial->test, TRY(T(build)(m, batch, 6, GFP_KERNEL)), 0);
	on_destroy_key.fn = T(reenter);
	for (u32 i = 0; i < 6; i += 2)
		model_put(model, keys[i], values[i]);
	ka_free(test_heap, batch);
}
#else
static void T(rearrange)(struct trial *trial, struct TYPE *m, struct model *model)
{
	T(compact)(m, NULL, NULL);
	memset(model->index, -1, sizeof(model->index));
}
#endif

static void T(reshape)(struct trial *trial, struct TYPE *m, struct TYPE *other, struct model *model)
{
	const size_t n = random_below(&trial->seed, FIXED ?: KEYS);

	switch (random_below(&trial->seed, 6)) {
	case 4:
		T(rearrange)(trial, m, model);
		break;
	case 0:
		KUNIT_ASSERT_EQ(trial->test, TRY(T(reserve)(m, n, GFP_KERNEL)), 0);
		KUNIT_ASSERT_GE(trial->test, T(capacity)(m), n);
		break;
	case 1:
		KUNIT_ASSERT_EQ(trial->test, TRY(T(shrink)(m, GFP_KERNEL)), 0);
		break;
	case 2:
		if (model->len > 20 && trial->failing)
			break;
		KUNIT_ASSERT_EQ(trial->test, TRY(T(clone)(other, m, GFP_KERNEL)), 0);
		T(move)(m, other);
		break;
	default:
		T(combine)(trial, m, other, model);
	}
}

static void T(trial)(struct trial *trial)
{
	struct TYPE *m = aligned_scrap(trial->test, 2 * sizeof(*m)), *other = m + 1;
	struct model *model = aligned_scrap(trial->test, sizeof(*model));
	struct reentry re = { trial, m, model };

	on_destroy_key = (struct destroy_watch){ T(reenter), &re };
	INIT(m);
	INIT(other);
	for (int step = 0; goes_on(step, STEPS); step++) {
		const u32 op = random_below(&trial->seed, 24),
			key = random_below(&trial->seed, KEYS);

		if (op == 0)
			T(reshape)(trial, m, other, model);
		else if (op < 10)
			T(remove_one)(trial, m, model, key);
		else if (op == 10 && model->live[key])
			T(put_own)(trial, m, model, key, step);
		else
			T(add_one)(trial, m, model, key, step);
		if (op == 0 || step % 4 == 0)
			T(check)(trial, m, model);
	}
	T(release)(m);
	T(release)(m);
	T(release)(other);
	on_destroy_key.fn = NULL;
}

static void T(matches_a_model)(struct kunit *test)
{
	run_trials(test, T(trial));
}

#undef TRY
#undef TYPE
#undef INIT
#undef FIXED
