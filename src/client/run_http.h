/*
 * The calls that the client makes to the API. Each fails with the server's own sentence where it
 * sent one, and with -EAGAIN if a later try may succeed, -EALREADY for a 409, -ENOENT for a 404,
 * or another errno.
 */
#pragma once

#include <curl/curl.h>
#include <signal.h>

#include "base/json.h"
#include "client/run_events.h"

#define RUN_MAX_ANSWER_BYTES (512 * MIB)

struct run_http {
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
struct run_call {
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

/* `key` may be NULL. Close it whatever the outcome. */
int run_http_open(struct run_http *http, const char *url, const char *key, struct error *err);
void run_http_close(struct run_http *http);

/* `answer` is NULL if none is wanted. */
int run_http_call(struct run_http *http, const struct run_call *call, cJSON **answer,
		  struct error *err);
/* `body` may be NULL. */
int run_http_json(struct run_http *http, const char *method, const char *path, const cJSON *body,
		  cJSON **answer, struct error *err);

/* Feeds a stream to `events` until it closes; -EINTR once `*stop` is set, if `stop` is given. */
int run_http_stream(struct run_http *http, const char *path, struct run_events *events,
		    const volatile sig_atomic_t *stop, struct error *err);
