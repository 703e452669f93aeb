/*
 * A job's connections to its sandbox and to the launcher. Every wait has a deadline, and calls the
 * job's `tick` hook meanwhile.
 */
#pragma once

#include "launcher/client.h"
#include "protocol/docker_stream.h"
#include "protocol/frame.h"
#include "worker/job_hooks.h"

/* The time to clear up and restore folders that are full of names, at gVisor's pace. */
#define SANDBOX_CLEARING_MS 60000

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

/* The limits that the launcher applies. */
struct sandbox_limits {
	/* What the program may use, and what more is allowed for its files and input. */
	int64_t memory_mb;
	uint64_t held_bytes;
	/* 0 leaves DOCKER_PIDS_LIMIT alone. */
	int64_t processes;
};

struct blob_cache;

/* Where a job's blobs come from. All zeroes for a job that can have none. */
struct job_blobs {
	struct blob_cache *cache;
	const char *tenant;
};

struct sandbox_connection {
	struct launcher_client *launcher;
	const struct settings *settings;
	const struct language *language;
	const struct job_hooks *hooks;
	struct error *err;
	/* The slot's number from 1, or 0 outside a slot. */
	size_t slot;
	/* The highest memory limit of the job's steps, for which the launcher keeps room. */
	int64_t job_memory_mb;
	/* A job's two sandboxes share `launcher`. The next three are as in a launcher_request. */
	enum sandbox_role role;
	uint64_t room_bytes;
	uint64_t partner_bytes;
	/* /tmp is a part of the work folder, and not scratch space. */
	bool keep_tmp;
	struct job_blobs blobs;
	/* The time that fetching them has taken, which is not the job's. */
	int64_t fetch_ns;
	/* Ask for a `direct` socket. Worth it for much input or output, and for step_pair.h. */
	bool wants_direct;
	/* The next sandbox may come with a waiting runtime: see protocol/waiting_runtime.h. */
	bool wants_runtime;
	/* The job takes live input, so its sandbox shares a core with the others of that kind. */
	bool interactive;
	/* While such a job runs: called after each `tick`, to queue the input that has come. */
	void (*feed)(void *context);
	void *feed_context;
	/* Of the attempt's steps that have ended. */
	int64_t earlier_cpu_ns;
	int64_t ticked_ms;
	int64_t probed_ms;
	bool cancelled; /* `tick` is not asked again */

	/* The rest is of the present sandbox. */
	int fd;
	bool alive; /* it can take another step */
	/* It has been told to clear up after a run, and no other has started since. */
	bool resetting;
	/* It could not clear up, and has closed. Only a new sandbox can go on with the job. */
	bool spent;
	/* As in the launcher_reply that it came with. */
	bool oom_is_fatal, lacks_cpu_clock, pinned;
	/* Its supervisor's HELLO has been read. */
	bool greeted;
	/*
	 * `fd` leads straight to the supervisor, and can carry descriptors. If not, it leads
	 * through Docker's daemon, and `stream` decodes what comes.
	 */
	bool direct;
	/* It has stopped reading, so what is queued is dropped. The next frame says why. */
	bool send_failed;
	/* Until its runtime is woken or dismissed. */
	bool runtime_waits;
	struct head_start head_start;
	struct sandbox_limits limits;
	uint32_t nproc;
	struct sandbox_image image;
	struct sandbox_usage usage; /* as last seen */
	struct docker_stream stream;
	/* Add frames to `out`; they are sent while sandbox_next_frame() waits. */
	struct buf out, in;
	size_t out_sent, in_taken;
};

/*
 * Gives up the present sandbox, if there is one, for a new one. The job's first may take as long
 * as other jobs hold the worker's memory.
 */
enum sandbox_status sandbox_acquire(struct sandbox_connection *sandbox,
				    struct sandbox_limits limits);
/* SANDBOX_FAILED if this sandbox cannot take them. */
enum sandbox_status sandbox_set_limits(struct sandbox_connection *sandbox,
				       struct sandbox_limits limits);
/* Updates `usage` during a step, without its memory figures. */
enum sandbox_status sandbox_measure_cpu(struct sandbox_connection *sandbox);
/* Updates all of `usage`, after a step. */
enum sandbox_status sandbox_measure(struct sandbox_connection *sandbox);
/* The same after SANDBOX_CLOSED or SANDBOX_SILENT. SANDBOX_AWAY if the backend is to blame. */
enum sandbox_status sandbox_measure_ended(struct sandbox_connection *sandbox);
void sandbox_kill(struct sandbox_connection *sandbox);
void sandbox_disconnect(struct sandbox_connection *sandbox);

/* When the answer to the queued frames is overdue, if it takes moving `extra_bytes` as well. */
int64_t sandbox_deadline_ms(const struct sandbox_connection *sandbox, uint64_t extra_bytes);
/* For a new sandbox: waits until its supervisor has started, and counts CPU time only from then. */
enum sandbox_status sandbox_await_start(struct sandbox_connection *sandbox);
/* Ends the runtime that waits, if there is one, and counts CPU time only from then. */
enum sandbox_status sandbox_dismiss_runtime(struct sandbox_connection *sandbox);
/* Waits until the supervisor has dealt with all that was sent, and then updates `usage`. */
enum sandbox_status sandbox_await_idle(struct sandbox_connection *sandbox);
/* The same, but `usage` stays as it is. */
enum sandbox_status sandbox_await_answer(struct sandbox_connection *sandbox);

size_t sandbox_unsent_bytes(const struct sandbox_connection *sandbox);
/* Sends as much of `out` as can go without waiting. */
void sandbox_send_now(struct sandbox_connection *sandbox);
/* Sends all of it. Not for use during a step, as it reads nothing meanwhile. */
enum sandbox_status sandbox_flush(struct sandbox_connection *sandbox);
/* Likewise, and then a frame with one end of a pipe, which it closes here. Only if `direct`. */
enum sandbox_status sandbox_pass_pipe(struct sandbox_connection *sandbox, enum frame_type type,
				      int *fd);
/*
 * Waits until `first` or `second` can send or receive, or until `wake_ms`. It may return sooner.
 * The hooks and the error are those of `sandbox`.
 */
enum sandbox_status sandbox_await_either(struct sandbox_connection *sandbox,
					 const struct sandbox_connection *first,
					 const struct sandbox_connection *second, int64_t wake_ms);

/* The frame is valid until the next call. HELLO, SPENT and FAULT are dealt with here. */
enum sandbox_status sandbox_next_frame(struct sandbox_connection *sandbox, int64_t deadline_ms,
				       struct frame *out);

/* Says that the sandbox sent `what`, and returns SANDBOX_BROKEN. */
enum sandbox_status sandbox_broke_protocol(struct sandbox_connection *sandbox, const char *what);
/* Sets the connection's error, and returns `status`. */
#define sandbox_error(sandbox, status, ...) (error_format((sandbox)->err, __VA_ARGS__), (status))
