#include "http/transfer/transfer_line.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

struct line_tenant {
	char name[TENANT_NAME_SIZE];
	size_t places;
	size_t unanswered;
	size_t held_bytes;
	bool in_turn;
	/* The oldest of its places that the latest search found. */
	struct place *found;
	TAILQ_ENTRY(line_tenant) in_line;
};

void line_init(struct transfer_line *line, size_t budget_bytes)
{
	*line = (struct transfer_line){ .budget_bytes = budget_bytes };
	TAILQ_INIT(&line->places);
	TAILQ_INIT(&line->tenants);
}

void line_join(struct transfer_line *line, struct place *place, const char *tenant_name,
	       int64_t now_ms)
{
	struct line_tenant *tenant = TAILQ_FIRST(&line->tenants);
	while (tenant && strcmp(tenant->name, tenant_name) != 0)
		tenant = TAILQ_NEXT(tenant, in_line);
	if (!tenant) {
		tenant = xcalloc(1, sizeof(*tenant));
		snprintf(tenant->name, sizeof(tenant->name), "%s", tenant_name);
		TAILQ_INSERT_TAIL(&line->tenants, tenant, in_line);
	}
	tenant->places++;
	tenant->unanswered++;
	line->unanswered++;
	place->tenant = tenant;
	place->state_since_ms = place->moved_ms = now_ms;
	TAILQ_INSERT_TAIL(&line->places, place, in_line);
}

void line_advance(struct transfer_line *line, struct place *place, enum place_state state,
		  size_t held_bytes, int64_t now_ms)
{
	struct line_tenant *tenant = place->tenant;
	if (place->state == PLACE_IN_TURN) {
		tenant->in_turn = false;
		TAILQ_REMOVE(&line->tenants, tenant, in_line);
		TAILQ_INSERT_TAIL(&line->tenants, tenant, in_line);
	}
	if (state == PLACE_IN_TURN)
		tenant->in_turn = true;
	if (state == PLACE_SENDING && place->state != PLACE_SENDING) {
		tenant->unanswered--;
		line->unanswered--;
	}
	tenant->held_bytes = tenant->held_bytes - place->held_bytes + held_bytes;
	line->held_bytes = line->held_bytes - place->held_bytes + held_bytes;
	place->held_bytes = held_bytes;
	place->state = state;
	place->state_since_ms = place->moved_ms = now_ms;
}

void line_leave(struct transfer_line *line, struct place *place)
{
	line_advance(line, place, PLACE_SENDING, 0, 0);
	TAILQ_REMOVE(&line->places, place, in_line);
	struct line_tenant *tenant = TAKE_PTR(place->tenant);
	if (--tenant->places)
		return;
	TAILQ_REMOVE(&line->tenants, tenant, in_line);
	free(tenant);
}

static bool may_have_memory(const struct transfer_line *line, const struct line_tenant *tenant)
{
	return tenant->held_bytes + line->held_bytes < line->budget_bytes;
}

static bool wants_memory(UNUSED const struct transfer_line *line, const struct place *place)
{
	return place->state == PLACE_NEEDS_MEMORY ||
	       (place->state == PLACE_NEEDS_TURN && place->answer_may_be_large);
}

static bool can_take_turn(const struct transfer_line *line, const struct place *place)
{
	return place->state == PLACE_NEEDS_TURN && !place->tenant->in_turn &&
	       (!place->answer_may_be_large || may_have_memory(line, place->tenant));
}

static bool can_take_plain_turn(const struct transfer_line *line, const struct place *place)
{
	return !place->needs_blob_store && can_take_turn(line, place);
}

static bool can_take_blob_turn(const struct transfer_line *line, const struct place *place)
{
	return place->needs_blob_store && can_take_turn(line, place);
}

/* Sets each tenant's `found`. */
static void search(struct transfer_line *line,
		   bool (*matches)(const struct transfer_line *, const struct place *))
{
	struct line_tenant *tenant;
	for (tenant = TAILQ_FIRST(&line->tenants); tenant; tenant = TAILQ_NEXT(tenant, in_line))
		tenant->found = NULL;
	struct place *place;
	for (place = TAILQ_FIRST(&line->places); place; place = TAILQ_NEXT(place, in_line))
		if (!place->tenant->found && matches(line, place))
			place->tenant->found = place;
}

struct place *line_next_for_memory(struct transfer_line *line)
{
	/*
	 * If a tenant's oldest request waits for memory for its answer, the bodies of its later
	 * ones must not take that memory.
	 */
	search(line, wants_memory);
	struct line_tenant *least = NULL;
	struct line_tenant *tenant;
	for (tenant = TAILQ_FIRST(&line->tenants); tenant; tenant = TAILQ_NEXT(tenant, in_line))
		if (tenant->found && (!least || tenant->held_bytes < least->held_bytes) &&
		    tenant->found->state == PLACE_NEEDS_MEMORY)
			least = tenant;
	return least && may_have_memory(line, least) ? least->found : NULL;
}

struct place *line_next_for_turn(struct transfer_line *line, bool with_blob_store)
{
	search(line, with_blob_store ? can_take_blob_turn : can_take_plain_turn);
	struct line_tenant *tenant = TAILQ_FIRST(&line->tenants);
	while (tenant && !tenant->found)
		tenant = TAILQ_NEXT(tenant, in_line);
	return tenant ? tenant->found : NULL;
}

/* The newest of the tenant who has most. */
static struct place *one_too_many(struct transfer_line *line)
{
	if (line->unanswered <= LINE_MAX_UNANSWERED)
		return NULL;
	struct place *chosen = NULL;
	struct place *place;
	for (place = TAILQ_FIRST(&line->places); place; place = TAILQ_NEXT(place, in_line))
		if (place->state < PLACE_IN_TURN &&
		    (!chosen || place->tenant->unanswered >= chosen->tenant->unanswered))
			chosen = place;
	return chosen;
}

static struct place *waited_too_long(struct transfer_line *line, int64_t now_ms)
{
	struct place *place;
	for (place = TAILQ_FIRST(&line->places); place; place = TAILQ_NEXT(place, in_line))
		if ((place->state == PLACE_NEEDS_MEMORY || place->state == PLACE_NEEDS_TURN) &&
		    now_ms - place->state_since_ms >= LINE_MAX_WAIT_MS)
			break;
	return place;
}

/* While memory is short: of the tenant who holds most, the transfer that has stalled longest. */
static struct place *too_slow(struct transfer_line *line, int64_t now_ms)
{
	search(line, wants_memory);
	bool is_short = false;
	bool one_has_nothing = false;
	struct line_tenant *most = TAILQ_FIRST(&line->tenants);
	for (struct line_tenant *tenant = most; tenant; tenant = TAILQ_NEXT(tenant, in_line)) {
		if (tenant->found && !may_have_memory(line, tenant)) {
			is_short = true;
			one_has_nothing |= !tenant->held_bytes;
		}
		if (tenant->held_bytes > most->held_bytes)
			most = tenant;
	}
	struct place *chosen = NULL;
	struct place *place = is_short ? TAILQ_FIRST(&line->places) : NULL;
	for (; place; place = TAILQ_NEXT(place, in_line)) {
		bool waits_for_client =
			place->state == PLACE_RECEIVING || place->state == PLACE_SENDING;
		bool is_slow = one_has_nothing ? now_ms - place->state_since_ms >= LINE_MAX_HOLD_MS
					       : now_ms - place->moved_ms >= LINE_MAX_STALL_MS;
		if (place->tenant == most && waits_for_client && is_slow &&
		    (!chosen || place->moved_ms < chosen->moved_ms))
			chosen = place;
	}
	return chosen;
}

struct place *line_next_to_drop(struct transfer_line *line, int64_t now_ms)
{
	struct place *place = one_too_many(line);
	if (!place)
		place = waited_too_long(line, now_ms);
	return place ? place : too_slow(line, now_ms);
}
