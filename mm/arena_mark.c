// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Taking an arena's memory back: marks, scopes, resets and its release. */
#include "arena.h"

/* Free the sides of containers that were born after the mark with this serial. */
static void put_sides(struct ka_arena *arena, u64 serial)
{
	struct ka_chunk **link = &arena->sides;

	arena->youngest_side = 0;
	while (*link) {
		struct ka_chunk *side = *link;

		if (side->born < serial) {
			arena->youngest_side = max(arena->youngest_side, side->born);
			link = &side->next;
			continue;
		}
		*link = side->next;
		arena->side_bytes -= side->used;
		ka_arena_wipe(side + 1, side->used);
		ka_chunk_put(arena, side);
	}
}

/* Drop the floors that @level is older than, and return where the rest let a rewind to it end. */
static size_t lower_floors(struct ka_arena *arena, struct ka_level level)
{
	while (arena->nr_floors && level.serial <= arena->floors[arena->nr_floors - 1].born)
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
	if (arena->sides && arena->youngest_side >= level.serial)
		put_sides(arena, level.serial);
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
	else if (mark->level.serial != arena->newest.serial && ka_mark_is_dead(arena, mark->level))
		why = "from before a rewind to an older one";
	if (why)
		__ka_report(KA_MISUSE_MARK, "ka_arena_rewind: the mark is %s", why);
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

/* Make all that there is so far last as long as a container with this @born. */
static void prolong(struct ka_arena *arena, u64 born)
{
	struct ka_floor floor = { born, arena->marks++, ka_arena_position(arena) };

	while (arena->nr_floors && arena->floors[arena->nr_floors - 1].born >= born)
		arena->nr_floors--;
	/* With no room, an older floor stands for this one too, and keeps more than it must. */
	if (arena->nr_floors == KA_FLOORS)
		floor.born = arena->floors[--arena->nr_floors].born;
	arena->floors[arena->nr_floors++] = floor;
	if (arena->youngest_side <= floor.born)
		return;
	for (struct ka_chunk *side = arena->sides; side; side = side->next)
		side->born = min(side->born, floor.born);
	arena->youngest_side = floor.born;
}

void __ka_tenants_join(struct ka_tenancy *taker, struct ka_tenancy *giver, bool both_ways)
{
	struct ka_arena *arena = taker->arena;
	const u64 takers = ka_arena_age(arena, taker->born);
	const u64 givers = ka_arena_age(arena, giver->born);
	const u64 born = min(takers, givers);

	if (arena->newest.serial > born && (givers > born || (both_ways && takers > born)))
		prolong(arena, born);
	taker->born = born;
	giver->born = born;
}
EXPORT_SYMBOL_KARENA(__ka_tenants_join);

/* No mark outlives a reset, so it keeps no record of dead ones. */
void ka_arena_reset(struct ka_arena *arena)
{
	arena->newest = (struct ka_level){};
	arena->spills = NULL;
	arena->nr_rewinds = 0;
	rewind_to(arena, arena->newest);
	arena->reset = arena->marks;
	/* A round starts with the oldest chunk. Any other goes back among the spares. */
	if (arena->chunk && arena->chunk->serial && arena->spares)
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
	if (ka_sanitized() && opts->buffer_size)
		__ka_expose(opts->buffer, opts->buffer_size, opts->buffer_size);
	*opts = (struct ka_arena_opts){ .cap = opts->cap };
	ka_arena_enter(arena, NULL, 0);
}
EXPORT_SYMBOL_KARENA(ka_arena_release);
