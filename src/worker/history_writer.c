/*
 * The history writer reads a batch of changed jobs from the backlog in Redis, writes it to
 * Postgres, and only then acknowledges it. It holds no privilege but the addresses of those two.
 * What jobs and users wrote passes through as parameters of fixed statements, and is never parsed.
 */
#include "worker/history_writer.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/prefork.h"
#include "store/history/schema.h"
#include "store/history/write.h"

#define BATCH_JOBS 256
#define IDLE_WAIT_MS 500
/* Lets the changes of quick jobs gather, so that most are written once and share a commit. */
#define GATHER_MS 50
#define RETRY_MS 1000
#define PRUNE_EVERY_MS 60000
#define LAST_WRITES_MS 3000

struct writer {
	const struct settings *settings;
	struct store *store;
	struct history *history;
	/* Postgres has answered since the last failure, and has the tables. */
	bool ready;
	int64_t prune_at_ms;
	/* What was last logged, so that an outage takes one line. */
	struct error failure;
};

/* Returns the number of jobs written. */
static int write_batch(struct writer *writer, int64_t wait_ms, struct error *err)
{
	auto_backlog_batch struct backlog_batch batch = { 0 };
	int r = backlog_read(writer->store, BATCH_JOBS, wait_ms, &batch, err);
	if (r < 0 || batch.count == 0)
		return r;
	r = history_write(writer->history, &batch, err);
	if (r == 0)
		r = backlog_acknowledge(writer->store, &batch, err);
	return r < 0 ? r : (int)batch.count;
}

/* A little at a time, between batches, for as long as there is more. */
static int prune_if_due(struct writer *writer, struct error *err)
{
	if (clock_ms() < writer->prune_at_ms)
		return 0;
	int deleted = history_prune(writer->history, writer->settings->history_retention_days, err);
	if (deleted > 0)
		log_info("deleted %d jobs older than HISTORY_RETENTION_DAYS", deleted);
	else
		writer->prune_at_ms = clock_ms() + PRUNE_EVERY_MS;
	return deleted;
}

static int step(struct writer *writer, struct error *err)
{
	/* Before reading, so that a writer without Postgres leaves its turn to the others. */
	int r = writer->ready ? 0 : history_migrate(writer->history, err);
	if (r < 0)
		return r;
	int deleted = prune_if_due(writer, err);
	if (deleted < 0)
		return deleted;
	int written = write_batch(writer, deleted ? 0 : IDLE_WAIT_MS, err);
	if (written > 0 && written < BATCH_JOBS)
		prefork_sleep_ms(GATHER_MS);
	return written;
}

static void serve(struct writer *writer)
{
	while (!prefork_stopping()) {
		struct error err;
		bool ready = step(writer, &err) >= 0;
		if (ready && !writer->ready) {
			log_info("writing the history to Postgres");
			writer->failure.message[0] = '\0';
		}
		writer->ready = ready;
		if (ready)
			continue;
		if (strcmp(err.message, writer->failure.message) != 0)
			log_warn("the history is delayed: %s", err.message);
		writer->failure = err;
		prefork_sleep_ms(RETRY_MS);
	}
}

int history_writer_run(const struct settings *settings)
{
	struct error err;
	auto_store struct store *store = NULL;
	auto_history struct history *history = NULL;
	if (store_open(settings, &store, &err) < 0 ||
	    history_open_for_writing(settings, &history, &err) < 0) {
		log_error("%s", err.message);
		return PREFORK_EXIT_FATAL;
	}

	struct writer writer = { .settings = settings, .store = store, .history = history };
	serve(&writer);

	/* What this leaves stays in the backlog, for the next writer. */
	int64_t deadline_ms = clock_ms() + LAST_WRITES_MS;
	while (writer.ready && clock_ms() < deadline_ms && write_batch(&writer, 0, NULL) > 0)
		continue;
	return 0;
}
