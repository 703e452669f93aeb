#include "store/history/schema.h"

#include <inttypes.h>
#include <string.h>

#include "base/embed.h"
#include "base/log.h"
#include "store/history/sql.h"

/* A new index on a large table takes long. */
#define MIGRATION_TIMEOUT_MS (INT64_C(3600) * 1000)

EMBED(jobs_sql, "src/store/history/sql/001_jobs.sql");
EMBED(warnings_sql, "src/store/history/sql/002_warnings.sql");
EMBED(callback_sql, "src/store/history/sql/003_callback.sql");
EMBED(api_sql, "src/store/history/sql/004_api.sql");
EMBED(dead_letters_sql, "src/store/history/sql/005_dead_letters.sql");

/* Only ever add to the end. */
static struct slice (*const migrations[])(void) = { jobs_sql, warnings_sql, callback_sql, api_sql,
						    dead_letters_sql };

#define LATEST_VERSION ((int64_t)ARRAY_SIZE(migrations))

static int read_number(struct history *history, const char *sql, int64_t *out, struct error *err)
{
	auto_rows PGresult *rows = NULL;
	int r = sql_run(history, sql, &(struct sql_params){ 0 }, &rows, err);
	if (r == 0)
		*out = sql_int(rows, 0, 0);
	return r;
}

static int read_version(struct history *history, int64_t *version, struct error *err)
{
	int r = read_number(history, "SELECT count(to_regclass('cee_migrations'))", version, err);
	if (r == 0 && *version)
		r = read_number(history, "SELECT max(version) FROM cee_migrations", version, err);
	if (r < 0)
		return r;
	if (*version > LATEST_VERSION)
		return error_set(err, EIO,
				 "the history's tables are of version %" PRId64
				 ", and this program knows up to %" PRId64 ": upgrade cee",
				 *version, LATEST_VERSION);
	return 0;
}

int history_check(struct history *history, struct error *err)
{
	int64_t version = 0;
	int r = read_version(history, &version, err);
	if (r < 0)
		return r;
	if (version < LATEST_VERSION)
		return error_set(err, EHOSTDOWN,
				 "the history's tables are not ready: a worker with the same "
				 "DATABASE_URL makes them when it starts");
	history->checked = true;
	return 0;
}

int history_begin(struct history *history, struct error *err)
{
	/* The key is "cee-hist" in ASCII. */
	return sql_run(history, "BEGIN; SELECT pg_advisory_xact_lock(x'6365652d68697374'::bigint)",
		       NULL, NULL, err);
}

/* In another encoding, one tenant's name could fail every write from then on. */
static int check_encoding(const struct history *history, struct error *err)
{
	struct slice encoding = slice_of(PQparameterStatus(history->connection, "server_encoding"));
	if (slice_is(encoding, "UTF8") || slice_is(encoding, "SQL_ASCII"))
		return 0;
	return error_set(err, EIO, "the database's encoding is %.*s: the history needs UTF8",
			 SLICE_ARGS(encoding));
}

static int apply_missing(struct history *history, struct error *err)
{
	int r = sql_run(history,
			"SET LOCAL statement_timeout = 0;"
			"CREATE TABLE IF NOT EXISTS cee_migrations (version bigint PRIMARY KEY,"
			" applied_at timestamptz NOT NULL DEFAULT now())",
			NULL, NULL, err);
	/* Read again: another host may have been first. */
	int64_t version = 0;
	if (r == 0)
		r = read_version(history, &version, err);
	for (; r == 0 && version >= 0 && version < LATEST_VERSION; version++) {
		log_info("applying migration %" PRId64 " to the history", version + 1);
		auto_params struct sql_params params = { 0 };
		sql_param_int(&params, version + 1);
		r = sql_run(history, migrations[version]().data, NULL, NULL, err);
		if (r == 0)
			r = sql_run(history, "INSERT INTO cee_migrations VALUES ($1)", &params,
				    NULL, err);
	}
	return r < 0 ? r : sql_run(history, "COMMIT", NULL, NULL, err);
}

int history_migrate(struct history *history, struct error *err)
{
	int64_t version = 0;
	int r = read_version(history, &version, err);
	if (r < 0 || version == LATEST_VERSION)
		return r;
	r = check_encoding(history, err);
	if (r == 0)
		r = history_begin(history, err);
	if (r < 0)
		return r;

	int64_t usual_ms = history->timeout_ms;
	history->timeout_ms = MIGRATION_TIMEOUT_MS;
	r = apply_missing(history, err);
	history->timeout_ms = usual_ms;
	return r < 0 ? error_wrap(err, r, "cannot make the history's tables") : 0;
}
