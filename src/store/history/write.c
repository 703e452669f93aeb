#include "store/history/write.h"

#include <limits.h>

#include "base/embed.h"
#include "store/history/schema.h"
#include "store/history/sql.h"

#define WRITE_TIMEOUT_MS 30000
#define PRUNE_ROWS 2000

EMBED(write_job_sql, "src/store/history/sql/write_job.sql");
EMBED(write_callback_sql, "src/store/history/sql/write_callback.sql");
EMBED(withdraw_job_sql, "src/store/history/sql/withdraw_job.sql");
EMBED(prune_sql, "src/store/history/sql/prune.sql");

int history_open_for_writing(const struct settings *settings, struct history **out,
			     struct error *err)
{
	int r = history_open(settings, out, err);
	if (r == 0 && *out)
		(*out)->timeout_ms = WRITE_TIMEOUT_MS;
	return r;
}

static int write_entry(struct history *history, const struct backlog_entry *entry,
		       struct error *err)
{
	const struct job_record *record = &entry->record;
	auto_params struct sql_params params = { 0 };
	sql_param_text(&params, record->id);
	if (entry->withdrawn)
		return sql_run(history, withdraw_job_sql().data, &params, NULL, err);

	sql_param_int(&params, entry->version);
	if (entry->callback_only) {
		sql_param_bytes(&params, slice_of(record->callback));
		return sql_run(history, write_callback_sql().data, &params, NULL, err);
	}
	sql_param_time(&params, record->created_us);
	sql_param_time(&params, record->started_us);
	sql_param_time(&params, record->finished_us);
	sql_param_int(&params, record->timeout_ms);
	sql_param_int(&params, record->memory_limit_mb);
	sql_param_int(&params, record->attempts);
	sql_param_int(&params, entry->cpu_ns);
	sql_param_text(&params, record->tenant);
	sql_param_text(&params, record->language);
	sql_param_text(&params, record->status);
	sql_param_text(&params, record->verdict);
	sql_param_text(&params, record->worker_id);
	sql_param_bytes(&params, slice_of(record->error));
	sql_param_bytes(&params, entry->summary);
	sql_param_bytes(&params, entry->result);
	sql_param_bytes(&params, entry->request);
	auto_buf struct buf warnings = { 0 };
	warnings_encode(&warnings, &record->warnings);
	sql_param_bytes(&params, buf_slice(&warnings));
	sql_param_bytes(&params, slice_of(record->callback));
	sql_param_text(&params, record->api);
	sql_param_text(&params, entry->dead_letter ? "true" : NULL);
	return sql_run(history, write_job_sql().data, &params, NULL, err);
}

int history_write(struct history *history, const struct backlog_batch *batch, struct error *err)
{
	int r = history_begin(history, err);
	for (size_t i = 0; r == 0 && i < batch->count; i++)
		r = write_entry(history, &batch->entries[i], err);
	return r < 0 ? r : sql_run(history, "COMMIT", NULL, NULL, err);
}

int history_prune(struct history *history, int64_t days, struct error *err)
{
	auto_params struct sql_params params = { 0 };
	sql_param_states(&params, NULL, NULL);
	sql_param_int(&params, days);
	sql_param_int(&params, PRUNE_ROWS);

	auto_rows PGresult *rows = NULL;
	int r = history_begin(history, err);
	if (r == 0)
		r = sql_run(history, prune_sql().data, &params, &rows, err);
	if (r == 0)
		r = sql_run(history, "COMMIT", NULL, NULL, err);
	if (r < 0)
		return r;
	int64_t deleted = 0;
	slice_to_int(slice_of(PQcmdTuples(rows)), 0, INT_MAX, &deleted);
	return (int)deleted;
}

int history_purge_dead_letter(struct history *history, const char *id, bool known_letter,
			      struct error *err)
{
	auto_params struct sql_params params = { 0 };
	sql_param_text(&params, id);
	sql_param_text(&params, known_letter ? "true" : "false");
	auto_rows PGresult *rows = NULL;
	int r = history_check(history, err);
	if (r == 0)
		r = sql_run(history,
			    "UPDATE cee_jobs SET dead_letter = false"
			    " WHERE id = $1 AND (dead_letter OR $2) RETURNING id",
			    &params, &rows, err);
	return r < 0 ? r : PQntuples(rows);
}
