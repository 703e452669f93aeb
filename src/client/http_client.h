/*
 * The calls that the client makes to the API. Each fails with the server's own sentence where it
 * sent one, and with -EAGAIN if a later try may succeed, -EALREADY for a 409, -ENOENT for a 404,
 * or another errno.
 */
#pragma once

#include <curl/curl.h>
#include <signal.h>

#include "base/json.h"
#include "client/event_parser.h"

#define HTTP_CLIENT_MAX_ANSWER_BYTES (512 * MIB)
/* How long to try again after a connection has broken. */
#define HTTP_CLIENT_RECONNECT_MS 60000

struct http_client {
	CURL *curl;
	char *url;
	char *key_header;
	/* The last answer's status, or 0 if none came; and its Retry-After, or 0. */
	long status;
	int64_t retry_after_seconds;
	/* The `code` of its error, or "". */
	char code[32];
};

/* Only `method` and `path` are needed. */
struct http_call {
	const char *method;
	const char *path;
	const char *header;
	const cJSON *body;
	/* In place of `body`: gives `size` bytes in all, and returns as read() does, or -errno. */
	ssize_t (*read)(void *context, char *out, size_t count);
	void *context;
	uint64_t size;
	/* The call fails with -EINTR once this is set. */
	const volatile sig_atomic_t *stop;
};

/*
 * A NULL `url` means CEE_URL, else the default. The key is CEE_API_KEY. Close the client whatever
 * the outcome.
 */
int http_client_open(struct http_client *http, const char *url, struct error *err);
void http_client_close(struct http_client *http);

/* `answer` is NULL if none is wanted. */
int http_client_call(struct http_client *http, const struct http_call *call, cJSON **answer,
		     struct error *err);
/* `body` may be NULL. */
int http_client_json(struct http_client *http, const char *method, const char *path,
		     const cJSON *body, cJSON **answer, struct error *err);

/*
 * Whether a call that failed with `rc` is worth making again. The first such failure sets
 * `*give_up_ms`, which starts as 0, to `for_ms` from now. The caller pauses between tries.
 */
bool http_client_may_retry(int rc, int64_t *give_up_ms, int64_t for_ms);

/* Feeds a stream to `events` until it closes; -EINTR once `*stop` is set, if `stop` is given. */
int http_client_stream(struct http_client *http, const char *path, struct event_parser *events,
		       const volatile sig_atomic_t *stop, struct error *err);
