// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Commands in text: "VERB HEAP [VALUE]", and "checkpoint NAME". */
#include "internal.h"

#define COMMAND_MAX	(KA_LABEL_SIZE + 64)
#define BLANKS		" \t"

/* The command is not quoted back, since it could hold anything. */
static int refuse(int err, const char *why)
{
	pr_err_ratelimited("command refused: %s\n", why);
	return err;
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *parse_digits(const char *text, size_t *value)
{
	const char *at = text;

	for (*value = 0; isdigit((u8)*at); at++)
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, *at - '0', value))
			return NULL;
	return at != text ? at : NULL;
}

static int parse_count(const char *text, size_t *value)
{
	const char *rest = parse_digits(text, value);

	*value = rest ? *value : 0;
	if ((rest && !*rest) || !strcasecmp(text, "off"))
		return 0;
	return refuse(-EINVAL, "a count is a whole number, or \"off\"");
}

static int parse_size(const char *text, size_t *value)
{
	static const char *const units[][3] = {
		{ "", "B", "" }, { "K", "KB", "KiB" }, { "M", "MB", "MiB" }, { "G", "GB", "GiB" },
	};
	const char *unit = parse_digits(strcasecmp(text, "none") ? text : "0", value);

	for (size_t i = 0; unit && i < 3 * ARRAY_SIZE(units); i++) {
		if (strcasecmp(unit, units[i / 3][i % 3]))
			continue;
		if (*value > (size_t)LONG_MAX >> 10 * (i / 3))
			return refuse(-ERANGE, "that size is too large");
		*value <<= 10 * (i / 3);
		return 0;
	}
	if (!unit && isdigit((u8)*text))
		return refuse(-ERANGE, "that size is too large");
	return refuse(-EINVAL, "a size is a whole number with K, M or G joined to it, or \"none\"");
}

static int parse_switch(const char *text, size_t *value)
{
	*value = !strcasecmp(text, "on") || !strcmp(text, "1");
	if (*value || !strcasecmp(text, "off") || !strcmp(text, "0"))
		return 0;
	return refuse(-EINVAL, "tracking is \"on\" or \"off\"");
}

static void trim(struct ka_heap *heap, size_t unused)
{
	ka_trim_start(heap);
}

static void limit(struct ka_heap *heap, size_t bytes)
{
	if (ka_change_limit(heap, bytes))
		ka_trim_start(heap);
}

static void fail(struct ka_heap *heap, size_t n)
{
	ka_heap_fail_nth(heap, n);
}

static void fail_from(struct ka_heap *heap, size_t n)
{
	ka_heap_fail_from(heap, n);
}

static void track(struct ka_heap *heap, size_t on)
{
	ka_track_set(heap, on);
}

static const struct verb {
	const char *name;
	int (*parse)(const char *text, size_t *value);
	void (*apply)(struct ka_heap *heap, size_t value);	/* under ka_heaps_mutex */
	bool trims;
} verbs[] = {
	{ "trim", NULL, trim, true },
	{ "limit", parse_size, limit, true },
	{ "fail", parse_count, fail, false },
	{ "fail-from", parse_count, fail_from, false },
	{ "track", parse_switch, track, false },
};

/* A heap answers to its label; failing any such, to its name if that is its alone. */
static int find_heap(const char *text, struct ka_heap **found)
{
	unsigned int named = 0;
	struct ka_heap *heap;

	list_for_each_entry(heap, &ka_heaps, link) {
		if (!strcmp(heap->label, text)) {
			*found = heap;
			return 0;
		}
		if (!strcmp(heap->name, text) && !named++)
			*found = heap;
	}
	if (named > 1)
		return refuse(-EINVAL, "several heaps have that name; use the summary's");
	return named ? 0 : refuse(-ENOENT, "there is no such heap; the summary lists them");
}

static int apply(const struct verb *verb, const char *which, size_t value)
{
	struct ka_heap *heap = NULL;
	int err = 0;

	if (verb->trims)
		ka_rcu_wait(NULL);
	mutex_lock(&ka_heaps_mutex);
	if (strcmp(which, "*")) {
		err = find_heap(which, &heap);
		if (!err)
			verb->apply(heap, value);
	} else {
		list_for_each_entry(heap, &ka_heaps, link) {
			verb->apply(heap, value);
			cond_resched();
		}
	}
	mutex_unlock(&ka_heaps_mutex);
	if (verb->trims)
		ka_trim_finish(NULL);
	if (verb->apply == track)
		ka_kfree_probe_update();
	return err;
}

static void cut_blanks(const char *text, char *end)
{
	while (end != text && strchr(BLANKS "\r\n", end[-1]))
		end--;
	*end = '\0';
}

/* The value is the last word, so that a name may have spaces. */
static int run_verb(const struct verb *verb, char *args)
{
	char *word = args + strlen(args);
	size_t value = 0;
	int err;

	if (verb->parse) {
		while (word != args && !strchr(BLANKS, word[-1]))
			word--;
		if (word == args)
			return refuse(-EINVAL, "it takes a heap and a value");
		err = verb->parse(word, &value);
		if (err)
			return err;
		cut_blanks(args, word - 1);
	}
	return *args ? apply(verb, args, value) : refuse(-EINVAL, "it takes a heap, or * for all");
}

int ka_control(const char *command)
{
	char text[COMMAND_MAX], *args;

	if (!strncmp(command, "\xef\xbb\xbf", 3))
		command += 3;
	command += strspn(command, BLANKS);
	if (strnlen(command, sizeof(text)) == sizeof(text))
		return refuse(-EINVAL, "it is too long");
	memcpy(text, command, strlen(command));
	cut_blanks(text, text + strlen(command));
	if (strchr(text, '\n'))
		return refuse(-EINVAL, "give one line at a time");

	args = text + strcspn(text, BLANKS);
	if (*args)
		*args++ = '\0';
	args += strspn(args, BLANKS);
	if (!strcasecmp(text, "checkpoint"))
		return ka_checkpoint(args);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcasecmp(text, verbs[i].name))
			return run_verb(&verbs[i], args);
	return refuse(-EINVAL, "try trim, limit, fail, fail-from, track or checkpoint");
}
EXPORT_SYMBOL_KARENA(ka_control);
