// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Commands in text: "VERB HEAP [VALUE]", and "checkpoint NAME". A command is parsed completely
 * before anything changes, and is then applied to one heap or to all under ka_heaps_mutex.
 */
#include "report.h"

#define COMMAND_MAX	(KA_LABEL_SIZE + 64)
#define BLANKS		" \t"

/* The command is not quoted back, since it could hold anything. */
static int refuse(int err, const char *why)
{
	pr_err_ratelimited("command refused: %s\n", why);
	return err;
}

static bool means_none(const char *text)
{
	return !strcasecmp(text, "off") || !strcasecmp(text, "none");
}

static int parse_count(char *text, unsigned long *value)
{
	if (*text == '+' || kstrtoul(means_none(text) ? "0" : text, 10, value))
		return refuse(-EINVAL, "a count is a whole number, or \"off\"");
	return 0;
}

/* Not memparse(), which overflows silently and reads 010 as 8. */
static int parse_size(char *text, unsigned long *value)
{
	static const char *const units[] = {
		"", "B", "", "K", "KB", "KiB", "M", "MB", "MiB", "G", "GB", "GiB",
	};
	char *unit = text + strspn(text, "0123456789");

	*value = 0;
	if (means_none(text))
		return 0;
	for (size_t i = 0; unit != text && i < ARRAY_SIZE(units); i++) {
		const unsigned int shift = 10 * (i / 3);

		if (strcasecmp(unit, units[i]))
			continue;
		*unit = '\0';
		if (kstrtoul(text, 10, value) || *value > (unsigned long)LONG_MAX >> shift)
			return refuse(-ERANGE, "that size is too large");
		*value <<= shift;
		return 0;
	}
	return refuse(-EINVAL, "a size is a whole number with K, M or G joined to it, or \"none\"");
}

/* Not kstrtobool(), which looks only at the first letters. */
static int parse_switch(char *text, unsigned long *value)
{
	*value = !strcasecmp(text, "on") || !strcmp(text, "1");
	if (*value || !strcasecmp(text, "off") || !strcmp(text, "0"))
		return 0;
	return refuse(-EINVAL, "tracking is \"on\" or \"off\"");
}

static void trim(struct ka_heap *heap, unsigned long unused)
{
	ka_trim_start(heap);
}

static void limit(struct ka_heap *heap, unsigned long bytes)
{
	if (ka_change_limit(heap, bytes))
		ka_trim_start(heap);
}

static void track(struct ka_heap *heap, unsigned long on)
{
	ka_track_set(heap, on);
}

static const struct verb {
	const char *name;
	int (*parse)(char *text, unsigned long *value);
	void (*apply)(struct ka_heap *heap, unsigned long value);	/* under ka_heaps_mutex */
	bool trims;
} verbs[] = {
	{ "trim", NULL, trim, true },
	{ "limit", parse_size, limit, true },
	{ "fail", parse_count, ka_heap_fail_nth, false },
	{ "fail-from", parse_count, ka_heap_fail_from, false },
	{ "track", parse_switch, track, false },
};

/* Find a heap by its label; or failing that, by a name that only one heap has. */
static int find_heap(const char *text, struct ka_heap **found)
{
	unsigned int named = 0;
	struct ka_heap *heap;

	lockdep_assert_held(&ka_heaps_mutex);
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

static int apply(const struct verb *verb, const char *which, unsigned long value)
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

/* Not strim(), to which 0xa0 is a space. That is the last byte of many letters in UTF-8. */
static char *strip(char *text)
{
	for (char *end = text + strlen(text); end != text && strchr(BLANKS "\r\n", end[-1]);)
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

/* The value is the last word, so that a name may have spaces. */
static int run_verb(const struct verb *verb, char *args)
{
	char *word = args + strlen(args);
	unsigned long value = 0;
	int err;

	if (verb->parse) {
		while (word != args && !strchr(BLANKS, word[-1]))
			word--;
		if (word == args)
			return refuse(-EINVAL, "it takes a heap and a value");
		err = verb->parse(word, &value);
		if (err)
			return err;
		word[-1] = '\0';
		args = strip(args);
	}
	return *args ? apply(verb, args, value) : refuse(-EINVAL, "it takes a heap, or * for all");
}

int ka_control(const char *command)
{
	char text[COMMAND_MAX], *args, *verb;

	if (snprintf(text, sizeof(text), "%s", command + strspn(command, BLANKS)) >= COMMAND_MAX)
		return refuse(-EINVAL, "it is too long");
	args = strip(text);
	if (strchr(args, '\n'))
		return refuse(-EINVAL, "give one line at a time");
	verb = strsep(&args, BLANKS);
	args = args ? strip(args) : verb + strlen(verb);
	if (!strcasecmp(verb, "checkpoint"))
		return ka_checkpoint(args);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcasecmp(verb, verbs[i].name))
			return run_verb(&verbs[i], args);
	return refuse(-EINVAL,
		      "try trim, limit, fail, fail-from, track or checkpoint, in plain ASCII");
}
EXPORT_SYMBOL_KARENA(ka_control);
