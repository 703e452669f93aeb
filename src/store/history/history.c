#include "store/history/history.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "store/history/sql.h"

/* A query adds the result that it wants: whole or abridged. */
#define RECORD_COLUMNS                                                                             \
	"id::text, api, tenant, language, status, verdict, error, worker_id, timeout_ms, "         \
	"memory_limit_mb, attempts, created_at, started_at, finished_at, warnings, callback"

/* The place of the column that follows those and the result. */
#define COLUMN_AFTER_RESULT 17

#define READ_TIMEOUT_MS 3000

int history_open(const struct settings *settings, struct history **out, struct error *err)
{
	if (!*settings->database_url) {
		*out = NULL;
		return 0;
	}
	/* libpq's own message would quote the URL, password and all. */
	PQconninfoOption *options = PQconninfoParse(settings->database_url, NULL);
	if (!options)
		return error_set(err, EINVAL,
				 "DATABASE_URL is malformed: write it as "
				 "postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, "
				 "with options that libpq knows and special characters as %%XX");
	PQconninfoFree(options);

	struct history *history = xcalloc(1, sizeof(*history));
	history->url = xstrdup(settings->database_url);
	history->timeout_ms = READ_TIMEOUT_MS;
	*out = history;
	return 0;
}

void history_close(struct history **history)
{
	if (!*history)
		return;
	sql_disconnect(*history);
	free((*history)->url);
	free(TAKE_PTR(*history));
}

bool history_is_unencrypted(const struct history *history)
{
	return *PQhostaddr(history->connection) && !PQsslInUse(history->connection);
}

static int read_record(const PGresult *rows, int row, struct job_record *out, struct error *err)
{
	int column = 0;
	job_id_parse(sql_bytes(rows, row, column++), out->id);
	out->api = sql_text(rows, row, column++);
	out->tenant = sql_text(rows, row, column++);
	out->language = sql_text(rows, row, column++);
	out->status = sql_text(rows, row, column++);
	out->verdict = sql_text(rows, row, column++);
	out->error = sql_text(rows, row, column++);
	out->worker_id = sql_text(rows, row, column++);
	out->timeout_ms = sql_int(rows, row, column++);
	out->memory_limit_mb = sql_int(rows, row, column++);
	out->attempts = sql_int(rows, row, column++);
	out->created_us = sql_time_us(rows, row, column++);
	out->started_us = sql_time_us(rows, row, column++);
	out->finished_us = sql_time_us(rows, row, column++);
	warnings_decode(sql_bytes(rows, row, column++), &out->warnings);
	out->callback = sql_text(rows, row, column++);
	return record_decode_result(out, sql_bytes(rows, row, column), err);
}

/* What a query compares lengths with. Postgres knows a value's length without reading the value. */
static int64_t length_limit(size_t max_bytes)
{
	return max_bytes ? (int64_t)max_bytes : INT64_MAX;
}

static int query(struct history *history, const char *sql, const struct sql_params *params,
		 PGresult **out, struct error *err)
{
	int r = history->checked ? 0 : history_check(history, err);
	return r < 0 ? r : sql_run(history, sql, params, out, err);
}

/* Runs a query for the job $1. Another tenant's job gets the same answer as an unknown one. */
static int query_job(struct history *history, const char *sql, const char *id,
		     const char *const *viewer, PGresult **out, struct error *err)
{
	char plain_id[JOB_ID_SIZE];
	if (!job_id_parse(slice_of(id), plain_id))
		return error_set(err, ENOENT, "there is no such job");
	auto_params struct sql_params params = { 0 };
	sql_param_text(&params, plain_id);
	if (viewer)
		sql_param_text(&params, *viewer);

	int r = query(history, sql, &params, out, err);
	if (r == 0 && PQntuples(*out) == 0)
		return error_set(err, ENOENT, "there is no such job");
	return r;
}

int history_get_record(struct history *history, const char *id, size_t max_result_bytes,
		       struct job_record *out, struct error *err)
{
	int64_t limit = length_limit(max_result_bytes);
	auto_free char *sql =
		xasprintf("SELECT " RECORD_COLUMNS ","
			  " CASE WHEN octet_length(result) <= %" PRId64 " THEN result END,"
			  " octet_length(result)::bigint FROM cee_jobs WHERE id = $1",
			  limit);
	auto_rows PGresult *rows = NULL;
	int r = query_job(history, sql, id, NULL, &rows, err);
	if (r < 0)
		return r;
	out->result_left_out = sql_int(rows, 0, COLUMN_AFTER_RESULT) > limit;
	return read_record(rows, 0, out, err);
}

int history_get_records(struct history *history, const struct strv *ids, const char *tenant,
			size_t *room_bytes, struct record_list *out, struct error *err)
{
	auto_free char *joined = strv_join(ids, ",");
	auto_params struct sql_params params = { 0 };
	sql_param_text(&params, joined);
	sql_param_text(&params, tenant);
	sql_param_int(&params, (int64_t)*room_bytes);
	auto_rows PGresult *rows = NULL;
	int r = query(history,
		      "SELECT " RECORD_COLUMNS ", CASE WHEN bytes <= $3::bigint THEN result END,"
		      " octet_length(result)::bigint"
		      " FROM (SELECT cee_jobs.*, place,"
		      "  sum(octet_length(result)) OVER (ORDER BY place) AS bytes"
		      " FROM unnest(string_to_array($1, ',')::uuid[])"
		      "  WITH ORDINALITY AS wanted (id, place) JOIN cee_jobs USING (id)"
		      " WHERE tenant = coalesce($2, tenant)) AS job ORDER BY place",
		      &params, &rows, err);
	for (int row = 0; r == 0 && row < PQntuples(rows); row++) {
		struct job_record *record = record_list_add(out);
		r = read_record(rows, row, record, err);
		size_t bytes = (size_t)sql_int(rows, row, COLUMN_AFTER_RESULT);
		record->result_left_out = bytes && !record->result;
		*room_bytes -= record->result ? bytes : 0;
	}
	return r;
}

int history_get_request(struct history *history, const char *id, size_t max_bytes, struct buf *out,
			struct error *err)
{
	auto_free char *sql =
		xasprintf("SELECT CASE WHEN octet_length(request) <= %" PRId64 " THEN request END"
			  " FROM cee_jobs WHERE id = $1 AND request IS NOT NULL",
			  length_limit(max_bytes));
	auto_rows PGresult *rows = NULL;
	int r = query_job(history, sql, id, NULL, &rows, err);
	if (r < 0)
		return r;
	if (PQgetisnull(rows, 0, 0))
		return error_set(err, EFBIG, "the request has more than %zu bytes", max_bytes);
	buf_add_slice(out, sql_bytes(rows, 0, 0));
	return 0;
}

int history_find_cursor(struct history *history, const struct record_filter *filter,
			int64_t *created_us, struct error *err)
{
	auto_rows PGresult *rows = NULL;
	int r = query_job(history,
			  "SELECT created_at FROM cee_jobs"
			  " WHERE id = $1 AND tenant = coalesce($2, tenant)",
			  filter->before, &filter->viewer, &rows, err);
	if (r == 0)
		*created_us = sql_time_us(rows, 0, 0);
	return r;
}

int history_count_dead_letters(struct history *history, int64_t before_us, int64_t *count,
			       struct error *err)
{
	auto_params struct sql_params params = { 0 };
	sql_param_time(&params, before_us);
	auto_rows PGresult *rows = NULL;
	int r = query(history,
		      "SELECT count(*) FROM cee_jobs"
		      " WHERE dead_letter AND created_at < coalesce($1::timestamptz, 'infinity')",
		      &params, &rows, err);
	if (r == 0)
		*count = sql_int(rows, 0, 0);
	return r;
}

/* Adds `prefix`, made up to a whole id with the rest of `filler`. */
static int param_padded_id(struct sql_params *params, const char *prefix, const char *filler)
{
	auto_free char *id = xasprintf("%s%s", prefix, filler + strlen(prefix));
	return sql_param_text(params, id);
}

static void add_conditions(const struct record_filter *filter, struct buf *conditions,
			   struct sql_params *params)
{
	if (filter->tenant)
		buf_printf(conditions, " AND tenant = $%d", sql_param_text(params, filter->tenant));
	if (filter->language)
		buf_printf(conditions, " AND language = $%d",
			   sql_param_text(params, filter->language));
	if (filter->dead_letters_only)
		buf_add_text(conditions, " AND dead_letter");
	if (filter->id_prefix) {
		int low = param_padded_id(params, filter->id_prefix,
					  "00000000-0000-0000-0000-000000000000");
		int high = param_padded_id(params, filter->id_prefix,
					   "ffffffff-ffff-ffff-ffff-ffffffffffff");
		buf_printf(conditions, " AND id BETWEEN $%d::uuid AND $%d::uuid", low, high);
	}
	if (filter->before) {
		int time = sql_param_time(params, filter->before_us);
		int id = sql_param_text(params, filter->before);
		buf_printf(conditions, " AND (created_at, id) < ($%d::timestamptz, $%d::uuid)",
			   time, id);
	}
}

int history_list(struct history *history, const struct record_filter *filter,
		 struct record_list *out, struct error *err)
{
	auto_params struct sql_params params = { 0 };
	sql_param_states(&params, filter->status, filter->verdict);
	/* No name is invalid UTF-8, and its repaired form could be somebody else's. */
	bool possible = utf8_valid(slice_of(filter->tenant));
	sql_param_int(&params, possible ? (int64_t)filter->limit : 0);

	auto_buf struct buf conditions = { 0 };
	add_conditions(filter, &conditions, &params);

	/* The page is chosen in an index (see 001_jobs.sql), and only then are its rows read. */
	auto_buf struct buf sql = { 0 };
	buf_printf(&sql,
		   "SELECT " RECORD_COLUMNS ", CASE WHEN bytes <= %" PRId64
		   " THEN summary END, bytes"
		   " FROM (SELECT *, sum(coalesce(octet_length(summary), 0)"
		   "  + coalesce(octet_length(warnings), 0)) OVER () AS bytes"
		   " FROM cee_jobs WHERE id = ANY (ARRAY("
		   " SELECT id FROM unnest($1::text[]) AS states (name), LATERAL ("
		   "  SELECT id, created_at FROM cee_jobs WHERE state = states.name%s"
		   "  ORDER BY created_at DESC, id DESC LIMIT $2) AS newest"
		   " ORDER BY created_at DESC, id DESC LIMIT $2))) AS job"
		   " ORDER BY job.created_at DESC, job.id DESC",
		   length_limit(filter->max_bytes), buf_text(&conditions));
	auto_rows PGresult *rows = NULL;
	int r = query(history, buf_text(&sql), &params, &rows, err);
	if (r == 0 && PQntuples(rows) &&
	    sql_int(rows, 0, COLUMN_AFTER_RESULT) > length_limit(filter->max_bytes))
		r = error_set(err, EFBIG, "the list is too large");
	for (int row = 0; r == 0 && row < PQntuples(rows); row++)
		r = read_record(rows, row, record_list_add(out), err);
	if (r < 0)
		record_list_free(out);
	return r;
}
