/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Random operations on one array type. Define TYPE, INIT(v) and FIXED (or 0) first. */

static void T(check)(struct trial *trial, const struct TYPE *v, const struct model *model)
{
	size_t i = 0;

	KUNIT_ASSERT_EQ(trial->test, T(len)(v), model->len);
	KUNIT_ASSERT_EQ(trial->test, T(slack)(v), T(capacity)(v) - model->len);
	KUNIT_ASSERT_NULL(trial->test, T(get)(v, model->len));
	FOR_EACH(TYPE, v, it)
		if (value_of(it) != model->values[i++])
			KUNIT_FAIL(trial->test, "element %zu is %u", i - 1, value_of(it));
	KUNIT_ASSERT_EQ(trial->test, i, model->len);
}

#define TRY(call)	ATTEMPT_IN_PLACE(trial, call, T(check)(trial, v, model), T(get)(v, 0))

static void T(add_some)(struct trial *trial, struct TYPE *v, struct model *model, u32 value)
{
	const size_t at = random_below(&trial->seed, model->len + 1);
	const u32 how = random_below(&trial->seed, 5);
	const size_t n = how == 0 ? random_below(&trial->seed, 4) : 1;
	const bool known = how == 1 && model_find(model, value) >= 0;
	const bool full = FIXED && model->len + n > FIXED;
	struct owner elems[3];
	int err;

	for (size_t i = 0; i < n; i++)
		elems[i] = owner_of(value);
	if (how == 0)
		err = TRY(T(insert_range)(v, at, elems, n, GFP_KERNEL));
	else if (how == 1)
		err = TRY(T(push_unique)(v, elems[0], GFP_KERNEL));
	else if (how == 2)
		err = TRY(T(insert)(v, at, elems[0], GFP_KERNEL));
	else
		err = TRY(T(push)(v, elems[0], GFP_KERNEL));
	KUNIT_ASSERT_EQ(trial->test, err, known ? -EEXIST : full ? -ENOSPC : 0);
	for (size_t i = 0; i < n; i++) {
		if (err)
			owner_destroy(&elems[i]);
		else
			model_insert(model, how == 0 || how == 2 ? at : model->len, value);
	}
}

static void T(add_own)(struct trial *trial, struct TYPE *v, struct model *model)
{
	const size_t at = random_below(&trial->seed, model->len + 1);
	const size_t from = random_below(&trial->seed, model->len);
	const size_t n = min_t(size_t, random_below(&trial->seed, 4), model->len - from);
	const int err = TRY(T(insert_range)(v, at, T(at)(v, from), n, GFP_KERNEL));
	u32 values[3];

	KUNIT_ASSERT_EQ(trial->test, err, FIXED && model->len + n > FIXED ? -ENOSPC : 0);
	memcpy(values, model->values + from, n * sizeof(*values));
	for (size_t i = 0; !err && i < n; i++)
		model_insert(model, at + i, values[i]);
}

/* A dying element must be gone already. It takes one with the next value along. */
static void T(reenter)(const struct owner *dying, void *arg)
{
	struct reentry *re = arg;
	u32 next = value_of(dying) + 1;
	const int at = T(find)(re->c, (struct owner){ &next });

	FOR_EACH(TYPE, re->c, it)
		KUNIT_ASSERT_TRUE(re->test, !it->value || it->value != dying->value);
	if (at < 0 || re->n == ARRAY_SIZE(re->removed))
		return;
	re->removed[re->n++] = next;
	KUNIT_ASSERT_EQ(re->test, T(remove)(re->c, at), 0);
}

/* The body removes and appends at random. Each element must be visited once, in some order. */
static void T(loop_safely)(struct trial *trial, struct TYPE *v, struct model *model)
{
	size_t at = 0;

	FOR_EACH_SAFE(TYPE, v, it) {
		const u32 op = random_below(&trial->seed, 12);

		KUNIT_ASSERT_TRUE(trial->test, it == T(get)(v, at) && at < model->len &&
				  value_of(it) == model->values[at]);
		if (op < 2) {
			T(remove)(v, at);
			model_remove(model, at, 1);
		} else if (op == 2) {
			T(swap_remove)(v, at);
			model->values[at] = model->values[--model->len];
		} else {
			at++;
		}
		if (op == 0) {
			KUNIT_ASSERT_NOT_NULL(trial->test, T(emplace)(v, GFP_KERNEL));
			model_insert(model, model->len, 0);
		}
	}
	KUNIT_ASSERT_EQ(trial->test, at, model->len);
}

static void T(remove_some)(struct trial *trial, struct TYPE *v, struct model *model, u32 value)
{
	const size_t at = random_below(&trial->seed, model->len), last = model->len - 1;
	const size_t n = min_t(size_t, random_below(&trial->seed, 4), model->len - at);
	struct reentry re = { trial->test, v };
	struct owner out;
	size_t removed;

	if (value % 2)
		on_destroy = (struct destroy_watch){ T(reenter), &re };
	switch (random_below(&trial->seed, 7)) {
	case 0 ... 1:
		KUNIT_ASSERT_EQ(trial->test, T(remove_range)(v, at, n), 0);
		model_remove(model, at, n);
		break;
	case 2:
		KUNIT_ASSERT_EQ(trial->test, T(remove)(v, at), 0);
		model_remove(model, at, 1);
		break;
	case 3:
		KUNIT_ASSERT_EQ(trial->test, T(swap_remove)(v, at), 0);
		model->values[at] = model->values[--model->len];
		break;
	case 4:
		value = 9 + value % 9;
		removed = T(remove_if)(v, owner_is_multiple, &value);
		for (size_t i = model->len; i--;)
			if (model->values[i] % value == 0)
				model_remove(model, i, 1);
		KUNIT_ASSERT_EQ(trial->test, removed, last + 1 - model->len);
		break;
	default:
		KUNIT_ASSERT_TRUE(trial->test, T(pop)(v, &out));
		KUNIT_ASSERT_EQ(trial->test, value_of(&out), model->values[--model->len]);
		owner_destroy(&out);
	}
	on_destroy.fn = NULL;
	for (size_t i = 0; i < re.n; i++)
		model_remove(model, model_find(model, re.removed[i]), 1);
}

static void T(reshape)(struct trial *trial, struct TYPE *v, struct TYPE *other, struct model *model)
{
	const size_t n = random_below(&trial->seed, FIXED ? FIXED + 1 : 100);
	struct kunit *test = trial->test;

	switch (random_below(&trial->seed, 6)) {
	case 0:
		KUNIT_ASSERT_EQ(test, TRY(T(resize)(v, n, GFP_KERNEL)), 0);
		while (model->len < n)
			model_insert(model, model->len, 0);
		model->len = n;
		break;
	case 1:
		KUNIT_ASSERT_EQ(test, TRY(T(reserve)(v, n, GFP_KERNEL)), 0);
		KUNIT_ASSERT_GE(test, T(capacity)(v), n);
		break;
	case 2 ... 3:
		KUNIT_ASSERT_EQ(test, TRY(T(shrink)(v, GFP_KERNEL)), 0);
		break;
	case 4:
		KUNIT_ASSERT_EQ(test, ATTEMPT(trial, T(clone)(other, v, GFP_KERNEL),
					      KUNIT_ASSERT_EQ(test, T(len)(other), 0)), 0);
		KUNIT_ASSERT_TRUE(test, T(equal)(other, v));
		T(swap)(v, other);
		T(check)(trial, v, model);
		T(move)(v, other);
		break;
	default:
		if (n % 2)
			T(clear)(v);
		else
			T(release)(v);
		model->len = 0;
		KUNIT_ASSERT_EQ(test, TRY(T(emplace)(v, GFP_KERNEL) ? 0 : -ENOMEM), 0);
		model_insert(model, 0, 0);
	}
}

static void T(trial)(struct trial *trial)
{
	struct TYPE *v = aligned_scrap(trial->test, 2 * sizeof(*v)), *other = v + 1;
	struct model *model = aligned_scrap(trial->test, sizeof(*model));

	INIT(v);
	INIT(other);
	for (int step = 0; goes_on(step, STEPS); step++) {
		const u32 op = random_below(&trial->seed, 16),
			value = random_below(&trial->seed, 99);
		struct owner key = { (u32 *)&value };

		if (op == 0)
			T(reshape)(trial, v, other, model);
		else if (model->len && (op < 5 || model->len > MODEL_MAX - 4))
			T(remove_some)(trial, v, model, value);
		else if (model->len && op == 5)
			T(add_own)(trial, v, model);
		else if (op == 6 && value < 20)
			T(loop_safely)(trial, v, model);
		else
			T(add_some)(trial, v, model, value);
		T(check)(trial, v, model);
		KUNIT_ASSERT_EQ(trial->test, T(find)(v, key), model_find(model, value));
	}
	T(release)(v);
	T(release)(v);
	T(release)(other);
}

static void T(matches_a_model)(struct kunit *test)
{
	run_trials(test, T(trial));
}

#undef TRY
#undef TYPE
#undef INIT
#undef FIXED
