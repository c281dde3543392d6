// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Taking an arena's memory back: marks, scopes, resets and its release.
 *
 * A mark is a serial and a position. A rewind pops the chunks above the position, or above a floor
 * if that is higher, and makes them idle. It does the same with the owned chunks of the containers
 * that were created after the mark. A rewind gives no memory back to the heap.
 */
#include "arena.h"

/* Make idle the owned chunks of containers created after the mark with this serial. */
static void put_owned(struct ka_arena *arena, u64 serial)
{
	struct ka_chunk **link = &arena->owned;

	arena->newest_owner = 0;
	while (*link) {
		struct ka_chunk *chunk = *link;

		if (chunk->created < serial) {
			arena->newest_owner = max(arena->newest_owner, chunk->created);
			link = &chunk->next;
			continue;
		}
		*link = chunk->next;
		arena->owned_bytes -= chunk->used;
		ka_arena_wipe(chunk + 1, chunk->used);
		ka_chunk_put(arena, chunk);
	}
}

/* Drop the floors that @level is older than, and return where the rest let a rewind to it end. */
static size_t lower_floors(struct ka_arena *arena, struct ka_level level)
{
	while (arena->nr_floors && level.serial <= arena->floors[arena->nr_floors - 1].created)
		arena->nr_floors--;
	return max(level.position, ka_arena_floor(arena));
}

static void rewind_to(struct ka_arena *arena, struct ka_level level)
{
	const size_t position = lower_floors(arena, level);

	arena->peak = ka_arena_peak(arena);
	if (arena->newest.serial != level.serial || arena->nr_rewinds || arena->spills)
		ka_rewinds_note(arena, level, position);
	while (arena->base > position) {
		ka_arena_lower_top(arena, arena->start);
		ka_chunk_put(arena, ka_arena_pop(arena));
	}
	ka_arena_lower_top(arena, arena->start + (position - arena->base));
	if (arena->chunk)
		arena->chunk->rewound = true;
	if (arena->owned && arena->newest_owner >= level.serial)
		put_owned(arena, level.serial);
	arena->newest = level;
	ka_arena_open(arena);
}

struct ka_mark ka_arena_mark(struct ka_arena *arena)
{
	static atomic_long_t last_id;

	while (unlikely(!arena->id))
		arena->id = atomic_long_inc_return(&last_id);
	arena->newest = (struct ka_level){ ++arena->marks, ka_arena_position(arena) };
	return (struct ka_mark){ arena->id, arena->newest };
}
EXPORT_SYMBOL_KARENA(ka_arena_mark);

static bool check_mark(const struct ka_arena *arena, const struct ka_mark *mark)
{
	const char *why = NULL;

	if (mark->arena_id != arena->id || !arena->id)
		why = "from another arena";
	else if (mark->level.serial <= arena->reset)
		why = "from before a reset";
	else if (mark->level.serial > arena->newest.serial ||
		 mark->level.position > ka_arena_position(arena))
		why = "beyond the top";
	else if (mark->level.serial != arena->newest.serial &&
		 ka_mark_is_invalid(arena, mark->level))
		why = "from before a rewind to an older one";
	if (why)
		ka_warn_misuse(KA_MISUSE_MARK, "ka_arena_rewind: the mark is %s", why);
	return !why;
}

void ka_arena_rewind(struct ka_arena *arena, struct ka_mark mark)
{
	if (check_mark(arena, &mark))
		rewind_to(arena, mark.level);
}
EXPORT_SYMBOL_KARENA(ka_arena_rewind);

/* Nobody has a copy of a scope's mark, so the one before it is the newest again. */
void __ka_arena_exit(const struct ka_arena_scope *scope)
{
	if (!check_mark(scope->arena, &scope->mark))
		return;
	rewind_to(scope->arena, scope->mark.level);
	scope->arena->newest = scope->outer;
}
EXPORT_SYMBOL_KARENA(__ka_arena_exit);

/* Make all memory that has been handed out so far last as long as an owner with this @created. */
static void add_floor(struct ka_arena *arena, u64 created)
{
	struct ka_floor floor = { created, arena->marks++, ka_arena_position(arena) };

	while (arena->nr_floors && arena->floors[arena->nr_floors - 1].created >= created)
		arena->nr_floors--;
	/* With no room, an older floor stands for this one too, and keeps more than it must. */
	if (arena->nr_floors == KA_FLOORS)
		floor.created = arena->floors[--arena->nr_floors].created;
	arena->floors[arena->nr_floors++] = floor;
	if (arena->newest_owner <= floor.created)
		return;
	for (struct ka_chunk *chunk = arena->owned; chunk; chunk = chunk->next)
		chunk->created = min(chunk->created, floor.created);
	arena->newest_owner = floor.created;
}

void __ka_owners_join(struct ka_arena_owner *to, struct ka_arena_owner *from, bool both_ways)
{
	struct ka_arena *arena = to->arena;
	const u64 target = ka_arena_created(arena, to->created);
	const u64 source = ka_arena_created(arena, from->created);
	const u64 created = min(target, source);

	if (arena->newest.serial > created && (source > created || (both_ways && target > created)))
		add_floor(arena, created);
	to->created = created;
	from->created = created;
}
EXPORT_SYMBOL_KARENA(__ka_owners_join);

/* No mark outlives a reset, so it keeps no record of invalid ones. */
void ka_arena_reset(struct ka_arena *arena)
{
	arena->newest = (struct ka_level){};
	arena->spills = NULL;
	arena->nr_rewinds = 0;
	rewind_to(arena, arena->newest);
	arena->reset = arena->marks;
	/* A round starts with the oldest chunk. Any other becomes idle. */
	if (arena->chunk && arena->chunk->serial && arena->idle)
		ka_chunk_put(arena, ka_arena_pop(arena));
}
EXPORT_SYMBOL_KARENA(ka_arena_reset);

void ka_arena_reset_keep(struct ka_arena *arena, size_t most)
{
	ka_arena_reset(arena);
	if (arena->held <= most)
		return;
	while (arena->chunk)
		ka_chunk_put(arena, ka_arena_pop(arena));
	ka_chunks_trim(arena, most);
	arena->most_in_use = min(arena->most_in_use, most);
}
EXPORT_SYMBOL_KARENA(ka_arena_reset_keep);

void ka_arena_release(struct ka_arena *arena)
{
	struct ka_arena_opts *opts = &arena->opts;

	ka_arena_reset_keep(arena, 0);
	ka_unpoison(opts->buffer, opts->buffer_size);
	*opts = (struct ka_arena_opts){ .cap = opts->cap };
	ka_arena_enter(arena, NULL, 0);
}
EXPORT_SYMBOL_KARENA(ka_arena_release);
