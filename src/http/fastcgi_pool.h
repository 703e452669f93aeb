/* The API tier's kinds of process, as children of a prefork master. */
#pragma once

#include "config/language.h"
#include "http/front_end.h"

/* How long a child may take to stop. */
#define FASTCGI_STOP_GRACE_MS 15000

struct fastcgi_pool {
	const struct settings *settings;
	const struct languages *languages;
	const struct served_apis *apis;
	/* Where the pool's work arrives: a non-blocking unix socket that its processes share. */
	int listener;
	/* Where it passes work on: to the transfer process, and from that to the bulk pool. */
	int next;
	/* For blobs: to the blob pool, and from the transfer process to the blob-bulk pool. */
	int next_for_blobs;
};

/*
 * Makes an epoll that watches `source`, and that wakes once, with a NULL pointer, when the process
 * is told to stop. Close `out` whatever the outcome.
 */
int pool_open_epoll(int source, void *source_pointer, int *out, struct error *err);
/* Logs why the process cannot work, and gives its exit code. A bad setting stops the whole tier. */
int pool_report_failure(int code, const struct error *err);

/* `context` is a struct fastcgi_pool. */
int request_pool_run(void *context, size_t index);
int stream_pool_run(void *context, size_t index);
int transfer_process_run(void *context, size_t index);
int bulk_pool_run(void *context, size_t index);
int blob_bulk_pool_run(void *context, size_t index);
int blob_pool_run(void *context, size_t index);
