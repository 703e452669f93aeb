/*
 * The calls that `cee run` makes to the API. Each fails with the server's own sentence where it
 * sent one, and with -EAGAIN if a later try may succeed, -EALREADY for a 409, or another errno.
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
};

/* `key` may be NULL. Close it whatever the outcome. */
int run_http_open(struct run_http *http, const char *url, const char *key, struct error *err);
void run_http_close(struct run_http *http);

/* `body` may be NULL. */
int run_http_json(struct run_http *http, const char *method, const char *path, const cJSON *body,
		  cJSON **answer, struct error *err);

/* Feeds a stream to `events` until it closes; -EINTR once `*stop` is set, if `stop` is given. */
int run_http_stream(struct run_http *http, const char *path, struct run_events *events,
		    const volatile sig_atomic_t *stop, struct error *err);
