/*
 * The streams of one stream process, by job, by tenant and by timer, and which of them comes next.
 * streams.c decides what each is sent.
 */
#pragma once

#include <sys/queue.h>

#include "http/handover.h"
#include "http/key_watch.h"
#include "http/stream/job_updates.h"

TAILQ_HEAD(stream_list, stream);

struct followed_job {
	/* First, so that the tree of jobs can be searched with a bare id. */
	struct job_updates updates;
	struct stream_list streams;
};

TAILQ_HEAD(tenant_list, tenant_streams);

struct tenant_streams {
	char name[TENANT_NAME_SIZE];
	size_t count;
	/* Those that have more to read from Redis, and those whose clients are not reading. */
	struct stream_list due, blocked;
	size_t blocked_bytes;
	TAILQ_ENTRY(tenant_streams) in_all, in_due;
};

struct stream {
	struct send_queue out;
	struct handover request;
	/* NULL until the request has been read. */
	struct followed_job *job;
	struct tenant_streams *tenant;
	struct watched_key *key;
	/* The job has changed since this stream last read it. */
	bool behind;
	/* The end of the answer is in `out`. */
	bool ending;
	/* Once `out` is empty, the transfer process is to send the result. */
	bool has_large_result;
	/* Its tenant's `due` or `blocked`, or NULL. */
	struct stream_list *queue;
	/* Its part of its tenant's `blocked_bytes`. */
	size_t blocked_bytes;
	/* `keepalives`, `waits` or NULL. Each has one duration, and so is in order of time. */
	struct stream_list *timer;
	int64_t alarm_ms;
	/* For a stream that waits to the end, and so is in `keepalives`. */
	int64_t deadline_ms;
	TAILQ_ENTRY(stream) in_all, in_job, in_queue, in_timer;
};

/* Must not move in memory. */
struct stream_table {
	size_t count;
	/* A tsearch() tree of struct followed_job. */
	void *jobs;
	struct stream_list all, keepalives, waits;
	/* `due_tenants` have streams that are due, and are served in turn. */
	struct tenant_list tenants, due_tenants;
	struct key_watch keys;
};

void stream_table_init(struct stream_table *table);
/* Closes every stream. */
void stream_table_free(struct stream_table *table);

/* Takes ownership of a connection whose request has yet to be read. */
struct stream *stream_table_add(struct stream_table *table, int fd);
/* Once its `request` has been read, this sets its `job`, `tenant` and `key`. */
void stream_table_index(struct stream_table *table, struct stream *stream);
/* Frees the stream, and its job and its tenant if it was their last. */
void stream_table_close(struct stream_table *table, struct stream *stream);

/* NULL if no stream follows that job. */
struct followed_job *stream_table_find_job(struct stream_table *table, const char *id);

/* Each moves the stream to the end of the list, or with NULL takes it out of the one it is in. */
void stream_table_set_queue(struct stream_table *table, struct stream *stream,
			    struct stream_list *queue);
void stream_set_timer(struct stream *stream, struct stream_list *timer, int64_t duration_ms);
/* Whether its client has yet to take what it was sent. */
bool stream_is_blocked(const struct stream *stream);

/* The first due stream of the tenant whose turn it is, who then goes last. One must be due. */
struct stream *stream_table_next_due(struct stream_table *table);
/* NULL unless memory is short. Of the tenant for whom most is held, the one blocked longest. */
struct stream *stream_table_next_to_drop(const struct stream_table *table);
