#include "worker/blob_collector.h"

#include <inttypes.h>
#include <malloc.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "store/blobs/moved.h"
#include "store/blobs/objects.h"

#define INTERVAL_MS 2000
#define FIRST_LOOK_MS 2000

void blob_store_state_await(const struct blob_store_state *state)
{
	int64_t deadline_ms = clock_ms() + FIRST_LOOK_MS;
	while (!state->has_looked && clock_ms() < deadline_ms && prefork_sleep_ms(1))
		continue;
}

void blob_store_state_add_feature(const struct blob_store_state *state, struct strv *features)
{
	uint64_t id = state->id;
	if (id != 0)
		strv_push(features, xasprintf("blobs=%016" PRIx64, id));
}

static int look(struct blobs *blobs, struct blob_store_state *state, struct error *err)
{
	struct store_id id;
	int r = objects_probe(blobs->objects, &id, err);
	state->id = r == 0 ? strtoull(id.text, NULL, 16) : 0;
	state->has_looked = true;
	return r < 0 ? error_wrap(err, r, "taking no jobs that have blobs") : 0;
}

/* The private Redis has no network port, so all of its hosts are this one. */
static bool every_host_shares_store(const struct settings *settings)
{
	return settings->blob_store_shared == SHARING_YES ||
	       (settings->blob_store_shared == SHARING_AUTO && settings->redis_private);
}

/* These two return 1 if there may be more to do at once. */
static int move_for_a_while(struct blobs *blobs, struct error *err)
{
	int64_t deadline_ms = clock_ms() + INTERVAL_MS;
	int r;
	while ((r = moved_take_next(blobs, err)) > 0 && clock_ms() < deadline_ms)
		continue;
	malloc_trim(0);
	return r;
}

static int do_upkeep(struct blobs *blobs, struct error *err)
{
	int collected = blobs_collect(blobs, err);
	if (collected < 0 || !every_host_shares_store(store_settings(blobs->store)))
		return collected;
	int moved = move_for_a_while(blobs, err);
	return moved == 0 ? collected : moved;
}

int blob_collector_run(struct store *store, struct blob_store_state *state)
{
	struct error err;
	auto_blobs struct blobs *blobs = NULL;
	if (blobs_open(store, &blobs, &err) < 0) {
		log_error("%s", err.message);
		return PREFORK_EXIT_FATAL;
	}
	bool was_away = false;
	int r = 0;
	do {
		r = look(blobs, state, &err);
		if (r == 0)
			r = do_upkeep(blobs, &err);
		/* Any other failure is Redis's, which the heartbeat logs. */
		if (r == -EHOSTDOWN && !was_away)
			log_warn("%s", err.message);
		else if (r != -EHOSTDOWN && was_away)
			log_info("the blob store answers");
		was_away = r == -EHOSTDOWN;
	} while (prefork_sleep_ms(r > 0 ? 0 : INTERVAL_MS));
	return 0;
}
