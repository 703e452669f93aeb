/* One request in the request pool, and the answer that is being made for it. */
#pragma once

#include "base/json.h"
#include "config/language.h"
#include "http/access.h"
#include "http/errors.h"
#include "http/fastcgi.h"
#include "http/front_end.h"
#include "job/record.h"
#include "store/history/history.h"
#include "store/redis/store.h"

#define JSON_TYPE "application/json"
#define EVENTS_TYPE "text/event-stream"

/* What a request process keeps from one request to the next. */
struct api {
	const struct settings *settings;
	const struct languages *languages;
	const struct front_end *front_end;
	struct store *store;
	/* NULL without DATABASE_URL. */
	struct history *history;
	struct keyring *keyring;
	/* An outage is logged once in a while, not for each request. */
	int64_t quiet_until_ms;
};

struct exchange {
	struct api *api;
	const struct fastcgi_request *request;
	struct slice query;
	struct slice body;

	/* Set by the route table before a handler runs. */
	struct caller caller;
	/* For a path with {id}: the job, which the caller may see. */
	struct job_record job;
	/* Redis has let that job go. */
	bool job_from_history;

	/* The answer. Without a status it is a hand-over to the stream pool, `headers` alone. */
	int status;
	const char *content_type;
	struct buf headers;
	struct buf content;
	int64_t retry_after_seconds;
};

void exchange_free(struct exchange *exchange);

/* A parameter from nginx, such as "HTTP_ORIGIN". */
struct slice exchange_param(const struct exchange *exchange, const char *name);

/* Adds a header, given as "Name: value". Control characters in it are dropped. */
void exchange_header(struct exchange *exchange, const char *format, ...) PRINTF_LIKE(2, 3);

/* Answers with what is in `content`. */
void exchange_reply(struct exchange *exchange, int status, const char *content_type);
void exchange_reply_json(struct exchange *exchange, const cJSON *json);
void exchange_fail(struct exchange *exchange, enum api_error error, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* A 503 for Redis or Postgres. The cause goes to the log, since it names the operator's hosts. */
void exchange_fail_away(struct exchange *exchange, enum api_error error, const struct error *cause);

/* Adds the answer, as FastCGI records. */
void exchange_frame(const struct exchange *exchange, struct buf *out);

/* Adds the head of any answer. `headers` are whole lines; a negative `length` is an unknown one. */
void exchange_print_head(struct buf *out, int status, const char *content_type, int64_t length,
			 struct slice headers);
