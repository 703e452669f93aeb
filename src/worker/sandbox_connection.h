/*
 * A job's line to its sandbox and to the launcher. Every wait has a deadline and serves the
 * caller's hooks. Besides the errors of execute_job(), functions return the four below.
 */
#pragma once

#include "protocol/docker_stream.h"
#include "protocol/frame.h"
#include "protocol/launcher_messages.h"
#include "worker/execute.h"

#define LINK_CANCELLED (-EINTR) /* `tick` said EXECUTE_CANCEL */
#define LINK_BROKEN (-EPROTO)	/* the supervisor gave up, or broke the protocol */
#define LINK_ENDED (-EPIPE)	/* the sandbox closed its stream */
#define LINK_SILENT (-ETIMEDOUT)

struct link {
	struct launcher_client *launcher;
	const struct settings *settings;
	const struct language *language;
	const struct execute_hooks *hooks;
	struct error *err;
	int64_t ticked_ms;
	bool cancelled; /* `tick` is not asked again */

	/* The rest is of the present sandbox. */
	int fd;
	bool alive; /* it can take another run */
	bool multiplexed, oom_is_fatal, greeted;
	uint32_t nproc;
	struct sandbox_usage usage; /* as last seen */
	struct docker_stream stream;
	/* Add frames to `out`; they are sent while link_next() waits. */
	struct buf out, in;
	size_t out_sent, in_taken;
};

/* Gives up the present sandbox, if there is one, for a new one. */
int link_acquire(struct link *link, int64_t memory_mb, uint64_t held_bytes);
int link_set_memory(struct link *link, int64_t memory_mb, uint64_t held_bytes);
/* Updates link->usage. */
int link_measure(struct link *link);
/* After LINK_ENDED or LINK_SILENT: updates link->usage, and fails if the backend is to blame. */
int link_autopsy(struct link *link);
void link_kill(struct link *link);
void link_close(struct link *link);

/* When an answer is overdue that follows only from what is queued and `extra_bytes` of work. */
int64_t link_deadline_ms(const struct link *link, uint64_t extra_bytes);
/* The frame is valid until the next call. HELLO and FAULT are dealt with here. */
int link_next(struct link *link, int64_t deadline_ms, struct frame *out);
/* Returns LINK_BROKEN. */
int link_violation(struct link *link, const char *what);
