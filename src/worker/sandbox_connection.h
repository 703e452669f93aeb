/*
 * A job's connections to its sandbox and to the launcher. Every wait has a deadline, and calls the
 * job's `tick` hook meanwhile.
 */
#pragma once

#include "launcher/client.h"
#include "protocol/docker_stream.h"
#include "protocol/frame.h"
#include "worker/job_hooks.h"

/* How an exchange with the sandbox went. For the last four, the connection's `err` says more. */
enum sandbox_status {
	SANDBOX_OK,
	/* The sandbox closed its stream. */
	SANDBOX_CLOSED,
	/* It said nothing before the deadline. */
	SANDBOX_SILENT,
	/* `tick` said JOB_CANCEL. */
	SANDBOX_CANCELLED,
	/* `tick` said JOB_ABANDON. */
	SANDBOX_ABANDONED,
	/* The supervisor gave up, or broke the protocol. Another attempt would end the same way. */
	SANDBOX_BROKEN,
	/* The launcher or its backend is away. */
	SANDBOX_AWAY,
	/* Any other fault of ours. */
	SANDBOX_FAILED,
};

struct sandbox_connection {
	struct launcher_client *launcher;
	const struct settings *settings;
	const struct language *language;
	const struct job_hooks *hooks;
	struct error *err;
	int64_t ticked_ms;
	bool cancelled; /* `tick` is not asked again */

	/* The rest is of the present sandbox. */
	int fd;
	bool alive; /* it can take another step */
	bool multiplexed, oom_is_fatal, greeted;
	uint32_t nproc;
	struct sandbox_usage usage; /* as last seen */
	struct docker_stream stream;
	/* Add frames to `out`; they are sent while sandbox_next_frame() waits. */
	struct buf out, in;
	size_t out_sent, in_taken;
};

/*
 * Gives up the present sandbox, if there is one, for a new one. The program may use `memory_mb`,
 * and `held_bytes` more are allowed for its files and input.
 */
enum sandbox_status sandbox_acquire(struct sandbox_connection *sandbox, int64_t memory_mb,
				    uint64_t held_bytes);
/* SANDBOX_FAILED if this sandbox cannot take that limit. */
enum sandbox_status sandbox_set_memory(struct sandbox_connection *sandbox, int64_t memory_mb,
				       uint64_t held_bytes);
/* Updates `usage`. */
enum sandbox_status sandbox_measure(struct sandbox_connection *sandbox);
/* The same after SANDBOX_CLOSED or SANDBOX_SILENT. SANDBOX_AWAY if the backend is to blame. */
enum sandbox_status sandbox_measure_ended(struct sandbox_connection *sandbox);
void sandbox_kill(struct sandbox_connection *sandbox);
void sandbox_disconnect(struct sandbox_connection *sandbox);

/* When the answer to the queued frames is overdue, if it takes moving `extra_bytes` as well. */
int64_t sandbox_deadline_ms(const struct sandbox_connection *sandbox, uint64_t extra_bytes);
/* The frame is valid until the next call. HELLO and FAULT are dealt with here. */
enum sandbox_status sandbox_next_frame(struct sandbox_connection *sandbox, int64_t deadline_ms,
				       struct frame *out);

/* Says that the sandbox sent `what`, and returns SANDBOX_BROKEN. */
enum sandbox_status sandbox_broke_protocol(struct sandbox_connection *sandbox, const char *what);
/* Sets the connection's error, and returns `status`. */
#define sandbox_error(sandbox, status, ...) (error_format((sandbox)->err, __VA_ARGS__), (status))
