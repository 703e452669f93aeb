#include "store/history/sql.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/strv.h"
#include "base/utf8.h"
#include "job/verdict.h"

#define MIN_RETRY_MS 1000
#define MAX_RETRY_MS 10000
/* Postgres counts time from the year 2000. */
#define POSTGRES_EPOCH_US INT64_C(946684800000000)

void sql_disconnect(struct history *history)
{
	PQfinish(history->connection);
	history->connection = NULL;
	history->checked = false;
}

static int fail(struct error *err, int code, const char *message)
{
	struct slice rest = slice_of(message), first_line = { 0 };
	slice_split(&rest, '\n', &first_line);
	return error_set(err, code, "Postgres %s: %.*s", code == EHOSTDOWN ? "is away" : "refused",
			 SLICE_ARGS(first_line));
}

static int connection_lost(const struct history *history, struct error *err)
{
	return fail(err, EHOSTDOWN, PQerrorMessage(history->connection));
}

/* Sends what is waiting and reads what has come, until there is a result to take. */
static int await_result(struct history *history, int64_t deadline_ms, struct error *err)
{
	for (;;) {
		int unsent = PQflush(history->connection);
		if (unsent < 0)
			return connection_lost(history, err);
		if (!PQisBusy(history->connection))
			return 0;
		int r = io_wait(PQsocket(history->connection), unsent ? POLLIN | POLLOUT : POLLIN,
				deadline_ms);
		if (r < 0 && r != -EINTR)
			return fail(err, EHOSTDOWN, "it did not answer in time");
		if (!PQconsumeInput(history->connection))
			return connection_lost(history, err);
	}
}

static int check_result(const PGresult *result, struct error *err)
{
	ExecStatusType status = PQresultStatus(result);
	if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
		return 0;
	/* Classes 08 and 57 are a broken connection, a shutdown and a statement's timeout. */
	struct slice state = slice_of(PQresultErrorField(result, PG_DIAG_SQLSTATE));
	bool away = !state.len || slice_starts_with(state, "08") || slice_starts_with(state, "57");
	return fail(err, away ? EHOSTDOWN : EIO, PQresultErrorMessage(result));
}

static int exchange(struct history *history, const char *sql, const struct sql_params *params,
		    PGresult **out, struct error *err)
{
	PGconn *connection = history->connection;
	int sent = params ? PQsendQueryParams(connection, sql, params->count, NULL, params->values,
					      params->lengths, params->binary, 1)
			  : PQsendQuery(connection, sql);
	if (!sent)
		return connection_lost(history, err);

	int64_t deadline_ms = clock_ms() + history->timeout_ms;
	auto_rows PGresult *last = NULL;
	for (;;) {
		int r = await_result(history, deadline_ms, err);
		if (r < 0)
			return r;
		PGresult *next = PQgetResult(connection);
		if (!next)
			break;
		PQclear(last);
		last = next;
		r = check_result(last, err);
		if (r < 0)
			return r;
	}
	if (out)
		*out = TAKE_PTR(last);
	return 0;
}

static void log_notice(UNUSED void *context, const char *message)
{
	log_debug("Postgres: %s", message);
}

static int connect_to_server(struct history *history, struct error *err)
{
	/* The URL overrides what comes before it, and not what comes after. */
	const char *const names[] = { "connect_timeout", "fallback_application_name", "dbname",
				      "client_encoding", NULL };
	const char *const values[] = { "2", "cee", history->url, "UTF8", NULL };
	history->connection = PQconnectdbParams(names, values, 1);
	if (PQstatus(history->connection) != CONNECTION_OK ||
	    PQsetnonblocking(history->connection, 1) < 0)
		return connection_lost(history, err);
	PQsetNoticeProcessor(history->connection, log_notice, NULL);

	/* The server gives up when we do, and frees the locks of a writer that has frozen. */
	auto_free char *setup = xasprintf("SET statement_timeout = %" PRId64 ";"
					  "SET idle_in_transaction_session_timeout = '10s';"
					  "SET default_transaction_isolation = 'read committed'",
					  history->timeout_ms);
	return exchange(history, setup, NULL, NULL, err);
}

/* An idle connection has nothing to read, unless the server has closed it or is about to. */
static bool is_stale(const struct history *history)
{
	struct pollfd watch = { .fd = PQsocket(history->connection), .events = POLLRDHUP };
	return PQtransactionStatus(history->connection) == PQTRANS_IDLE && poll(&watch, 1, 0) > 0;
}

int sql_run(struct history *history, const char *sql, const struct sql_params *params,
	    PGresult **out, struct error *err)
{
	int64_t start_ms = clock_ms();
	if (start_ms < history->retry_at_ms)
		return error_set(err, EHOSTDOWN, "%s", history->outage.message);
	if (history->connection && is_stale(history))
		sql_disconnect(history);

	int r = history->connection ? 0 : connect_to_server(history, &history->outage);
	if (r == 0)
		r = exchange(history, sql, params, out, &history->outage);
	if (r == 0)
		return 0;

	sql_disconnect(history);
	if (r == -EHOSTDOWN) {
		/* A server that hangs must not take up most of this process's time. */
		int64_t pause_ms = MIN_RETRY_MS + 3 * (clock_ms() - start_ms);
		history->retry_at_ms = clock_ms() + MIN(pause_ms, MAX_RETRY_MS);
	}
	return error_set(err, r, "%s", history->outage.message);
}

void sql_result_free(PGresult **result)
{
	PQclear(TAKE_PTR(*result));
}

void sql_params_free(struct sql_params *params)
{
	for (int i = 0; i < params->count; i++)
		buf_free(&params->copies[i]);
}

static int next_param(struct sql_params *params)
{
	if (params->count == SQL_MAX_PARAMS)
		abort();
	return params->count++;
}

int sql_param_text(struct sql_params *params, const char *text)
{
	int at = next_param(params);
	if (text) {
		utf8_repair(&params->copies[at], slice_of(text));
		params->values[at] = buf_text(&params->copies[at]);
	}
	return at + 1;
}

int sql_param_bytes(struct sql_params *params, struct slice bytes)
{
	int at = next_param(params);
	params->values[at] = bytes.len ? bytes.data : NULL;
	params->lengths[at] = (int)bytes.len;
	params->binary[at] = 1;
	return at + 1;
}

int sql_param_int(struct sql_params *params, int64_t value)
{
	char text[24];
	snprintf(text, sizeof(text), "%" PRId64, value);
	return sql_param_text(params, text);
}

int sql_param_time(struct sql_params *params, int64_t unix_us)
{
	char text[RFC3339_SIZE];
	clock_format(unix_us, text);
	return sql_param_text(params, unix_us ? text : NULL);
}

int sql_param_states(struct sql_params *params, const char *status, const char *verdict)
{
	static const char *const unfinished[] = { "queued", "running" };
	auto_strv struct strv states = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(unfinished); i++)
		if (!verdict && (!status || strcmp(status, unfinished[i]) == 0))
			strv_add(&states, unfinished[i]);
	for (enum verdict each = 0; each < JOB_VERDICT_COUNT; each++)
		if ((!verdict || strcmp(verdict, verdict_name(each)) == 0) &&
		    (!status || strcmp(status, verdict_status(each)) == 0))
			strv_add(&states, verdict_name(each));

	auto_free char *joined = strv_join(&states, ",");
	auto_free char *array = xasprintf("{%s}", joined);
	return sql_param_text(params, array);
}

struct slice sql_bytes(const PGresult *rows, int row, int column)
{
	return (struct slice){ PQgetvalue(rows, row, column),
			       (size_t)PQgetlength(rows, row, column) };
}

char *sql_text(const PGresult *rows, int row, int column)
{
	return PQgetisnull(rows, row, column) ? NULL : slice_dup(sql_bytes(rows, row, column));
}

int64_t sql_int(const PGresult *rows, int row, int column)
{
	struct slice bytes = sql_bytes(rows, row, column);
	uint64_t value = 0;
	if (bytes.len == sizeof(value))
		memcpy(&value, bytes.data, sizeof(value));
	return (int64_t)be64toh(value);
}

int64_t sql_time_us(const PGresult *rows, int row, int column)
{
	if (PQgetisnull(rows, row, column))
		return 0;
	return (int64_t)((uint64_t)sql_int(rows, row, column) + POSTGRES_EPOCH_US);
}
