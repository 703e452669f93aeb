/* One request in the request, bulk or blob pool, and the answer that is being made for it. */
#pragma once

#include "base/json.h"
#include "http/access.h"
#include "http/errors.h"
#include "http/fastcgi.h"
#include "http/fastcgi_pool.h"
#include "job/result/record.h"
#include "store/blobs/blobs.h"
#include "store/history/history.h"
#include "store/redis/store.h"

#define EVENTS_TYPE "text/event-stream"
#define MAX_CONTEXT_BYTES (4 * KIB)

/* What a process of those pools keeps from one request to the next. */
struct api {
	const struct settings *settings;
	const struct languages *languages;
	const struct served_apis *apis;
	struct store *store;
	/* NULL without DATABASE_URL. */
	struct history *history;
	/* NULL in a process that must not wait for the blob store. */
	struct blobs *blobs;
	struct keyring *keyring;
	/* An outage is logged once in a while, not for each request. */
	int64_t quiet_until_ms;
};

/* Connects to nothing yet. Close it whatever the outcome. */
int api_open(struct api *api, const struct fastcgi_pool *pool, struct error *err);
void api_close(struct api *api);

/* Why a request is too much work for the request pool, and so where it waits for a turn. */
enum turn_need {
	TURN_NOT_NEEDED,
	TURN_FOR_OWN_ANSWER,
	/* The URL alone decides the answer, which no longer changes. Its readers share one copy. */
	TURN_FOR_SHARED_ANSWER,
	/*
	 * The handler needs `api->blobs`. One that has them sets this to let other tenants have
	 * their turns before it goes on.
	 */
	TURN_WITH_BLOB_STORE,
	/* For a route that is streamed. */
	TURN_IN_BLOB_PROCESS,
};

struct exchange {
	struct api *api;
	const struct fastcgi_request *request;
	struct slice body;
	/* The body is large or slow, and `body` has only its start. No handler sees such a one. */
	bool body_is_incomplete;
	/*
	 * This is the bulk or the blob pool. The request pool has admitted `caller`, and the answer
	 * may be large.
	 */
	bool has_turn;
	/* Only in a blob process. */
	struct streamed_connection *connection;

	/* Set by routes_dispatch() before a handler runs. */
	struct slice query;
	const struct served_api *served;
	/* Which of its front end's base paths the request came by. */
	const char *base_path;
	bool is_public;
	struct caller caller;
	/* What the path has in place of {sha256} or {name}. It may be any text. */
	struct slice path_value;
	/* For a path with {id}: the job, which the caller may see. */
	struct job_record job;
	/* Redis has let that job go. */
	bool job_from_history;

	/*
	 * What the front end needs to know of this request to give its error or its result a form.
	 * It is text, and passes through a header: take at most MAX_CONTEXT_BYTES from a client.
	 */
	struct buf context;

	/* The answer. Without a status it is a hand-over to the stream pool, `headers` alone. */
	int status;
	const char *content_type;
	struct buf headers;
	struct buf content;
	/* Of an answer that is streamed, in place of `content`. */
	int64_t content_length;
	int64_t retry_after_seconds;
	/* Set in place of an answer by a handler that has changed nothing, and is to run again. */
	enum turn_need needs_turn;
};

void exchange_free(struct exchange *exchange);

/* A parameter from nginx, such as "HTTP_ORIGIN". */
struct slice exchange_param(const struct exchange *exchange, const char *name);

/* The most to read from a store for this answer: LARGE_BYTES, or in a turn 0, which is no limit. */
size_t exchange_max_read_bytes(const struct exchange *exchange);

/* Each is false if it has asked for a turn, in which the handler is called again. */
bool exchange_require_turn(struct exchange *exchange);
bool exchange_require_blob_store(struct exchange *exchange);

/* Adds a header, given as "Name: value". Control characters in it are dropped. */
void exchange_header(struct exchange *exchange, const char *format, ...) PRINTF_LIKE(2, 3);

/* Answers with what is in `content`. */
void exchange_reply(struct exchange *exchange, int status, const char *content_type);
/* These two answer with a 200. */
void exchange_reply_text(struct exchange *exchange, const char *text);
void exchange_reply_json(struct exchange *exchange, const cJSON *json);
/* Takes what is in `answer`. */
void exchange_reply_with(struct exchange *exchange, struct answer *answer);
/* On a public route, the message loses any address or path that it holds. */
void exchange_fail(struct exchange *exchange, enum api_error error, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* For a body or a query that could not be read: 413 if `code` is -E2BIG, else 400. */
void exchange_fail_input(struct exchange *exchange, int code, const struct error *err);
/* The 401, for a caller who sent a key or none. */
void exchange_fail_unauthorized(struct exchange *exchange, bool sent_key);
/* The 503 for a request that got no turn, or was cut to make room. */
void exchange_fail_transfers_full(struct exchange *exchange);
/* A 503 for a store that is away. The cause goes to the log: it names the operator's hosts. */
void exchange_fail_away(struct exchange *exchange, enum api_error error, const struct error *cause);

/* Adds the answer, as FastCGI records. */
void exchange_frame(const struct exchange *exchange, struct buf *out);
/* Sends a small answer. If its request's body is still coming, this waits for nginx to close. */
void exchange_send(const struct exchange *exchange, int fd, bool body_is_coming);

/* Adds the head of any answer. `headers` are whole lines; a negative `length` is an unknown one. */
void exchange_print_head(struct buf *out, int status, const char *content_type, int64_t length,
			 struct slice headers);
