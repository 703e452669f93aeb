/* A connection to Postgres on which every statement has a deadline. Errors are as in history.h. */
#pragma once

#include <libpq-fe.h>

#include "base/buf.h"
#include "base/error.h"

#define SQL_MAX_PARAMS 24

struct history {
	char *url;
	PGconn *connection;
	/* For each statement. */
	int64_t timeout_ms;
	/* The tables' version has been checked on this connection. */
	bool checked;
	/* Until then, calls fail at once with `outage`. */
	int64_t retry_at_ms;
	struct error outage;
};

/* `{ 0 }` is empty. Slices are borrowed, and all else is copied. */
struct sql_params {
	int count;
	const char *values[SQL_MAX_PARAMS];
	int lengths[SQL_MAX_PARAMS];
	int binary[SQL_MAX_PARAMS];
	struct buf copies[SQL_MAX_PARAMS];
};

void sql_params_free(struct sql_params *params);
#define auto_params CLEANUP(sql_params_free)

/* Each returns the parameter's number. NULL, an empty slice and a time of 0 are SQL's NULL. */
int sql_param_text(struct sql_params *params, const char *text);
int sql_param_bytes(struct sql_params *params, struct slice bytes);
int sql_param_int(struct sql_params *params, int64_t value);
int sql_param_time(struct sql_params *params, int64_t unix_us);
/* Adds, as one array, the values of `state` that a status and a verdict allow. NULL allows any. */
int sql_param_states(struct sql_params *params, const char *status, const char *verdict);

void sql_disconnect(struct history *history);

void sql_result_free(PGresult **result);
#define auto_rows CLEANUP(sql_result_free)

/*
 * Runs one statement. Without `params`, the text may hold several, and their rows are not for
 * reading. `out` may be NULL. A failure closes the connection, and so ends its transaction.
 */
int sql_run(struct history *history, const char *sql, const struct sql_params *params,
	    PGresult **out, struct error *err);

/* A NULL value gives empty, NULL or 0. Integers must be bigint. */
struct slice sql_bytes(const PGresult *rows, int row, int column);
/* The caller frees it. */
char *sql_text(const PGresult *rows, int row, int column);
int64_t sql_int(const PGresult *rows, int row, int column);
int64_t sql_time_us(const PGresult *rows, int row, int column);
