/*
 * What the launcher needs from a way of isolating programs.
 *
 * A sandbox is the supervisor, running as pid 1 under every limit and waiting for frames. It finds:
 *   - its stdin and stdout joined to `struct sandbox.fd`, and no other descriptor but stderr;
 *   - the image's ENV, and nothing else, as its environment (it adds PATH, HOME and LANG itself);
 *   - a non-root uid without capabilities, which the program will share;
 *   - a /proc that shows its pid namespace, with a writable /proc/self/oom_score_adj;
 *   - /app (its own, 0755), /tmp and /dev/shm (1777) as empty tmpfs that allow execution,
 *     and likewise SANDBOX_COMPILER_SCRATCH if the plan gives it a size;
 *   - hard limits that allow any RLIMIT_STACK and SANDBOX_OPEN_FILES descriptors.
 * It exits when its stdin ends.
 *
 * The launcher calls these functions from several threads at once, though never two on the same
 * sandbox. They may block, each wait under a deadline, and they log nothing. The thread that calls
 * `create` outlives the sandbox. They return 0 or a negative errno: -EHOSTDOWN says that the
 * backend as a whole is away, so that the job is not to blame.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "launcher/cgroup/cgroup.h"
#include "protocol/launcher_messages.h"

/* Every sandbox starts with the CPU quota and the pid limit of the settings. */
struct sandbox_plan {
	const struct language *language;
	const struct sandbox_image *image;
	uint64_t memory_bytes;
	uint64_t tmpfs_bytes;	/* for each of /app, /tmp and /dev/shm */
	uint64_t scratch_bytes; /* for SANDBOX_COMPILER_SCRATCH; 0 for no such folder */
};

/* A backend makes this the first member of its own structure. */
struct sandbox {
	int fd;			     /* a stream socket; `destroy` closes it */
	const struct cgroup *cgroup; /* closed if the launcher cannot see it */
	bool multiplexed;	     /* what is read from `fd` comes in Docker's stream format */
	/* If above 0: a unix socket to the supervisor, which a job may use in place of `fd`. */
	int direct_fd;
};

/* A backend makes this the first member of its own structure. */
struct backend {
	const struct backend_ops *ops;
	uint64_t idle_bytes; /* roughly what a waiting sandbox costs the host */
	uint32_t nproc;	     /* RLIMIT_NPROC for the program; 0 leaves it to the cgroup */
	bool oom_is_fatal;   /* running out of memory ends the supervisor too */
	/* The supervisor cannot tell its own CPU time: see meter_own_cpu_ns(). */
	bool lacks_cpu_clock;
};

enum usage_reading {
	/* Without the memory figures, so that their peak goes on. */
	READ_CPU,
	READ_ALL,
	/* The sandbox's stream has closed, or it was killed: also find out what ended it. */
	READ_ENDED,
};

struct backend_ops {
	/* Fails only for what waiting cannot mend. `settings` outlives the backend. */
	int (*open)(const struct settings *settings, struct backend **out, struct error *err);
	void (*close)(struct backend *backend);

	/*
	 * Can sandboxes be made now? Called every second, and must pass once before any function
	 * below is called. -ENOTSUP stops the worker; after any other error it waits.
	 */
	int (*check)(struct backend *backend, struct error *err);
	/* Removes what dead launchers of this instance left; see owner.h. Called now and then. */
	int (*sweep)(struct backend *backend, struct error *err);

	/* Called every few seconds. A missing image is -ENOENT, with the remedy in `err`. */
	int (*find_image)(struct backend *backend, const struct language *language,
			  struct sandbox_image *out, struct error *err);
	/* Optional. Fetches a missing image, and logs its progress. */
	int (*pull_image)(struct backend *backend, const struct language *language,
			  struct error *err);

	/* Leaves nothing behind when it fails. */
	int (*create)(struct backend *backend, const struct sandbox_plan *plan,
		      struct sandbox **out, struct error *err);
	/* Raises or lowers the limit. If it fails, the job goes on in a fresh sandbox. */
	int (*set_memory)(struct backend *backend, struct sandbox *sandbox, uint64_t bytes,
			  struct error *err);
	/* Likewise, for the processes and threads that it may have, the supervisor included. */
	int (*set_pids)(struct backend *backend, struct sandbox *sandbox, uint64_t count,
			struct error *err);
	/* Unlike the others, it may be called while another thread has the sandbox. */
	int (*set_cpu)(struct backend *backend, struct sandbox *sandbox, uint64_t quota_us,
		       uint64_t period_us, struct error *err);
	/* On a job's path after every run, so keep it quick. */
	int (*usage)(struct backend *backend, struct sandbox *sandbox, enum usage_reading reading,
		     struct sandbox_usage *out, struct error *err);
	/* Ends every process at once, without waiting and without a daemon's help. */
	void (*kill)(struct backend *backend, struct sandbox *sandbox);
	/* Kills, removes and frees the sandbox. What an error leaves behind is `sweep`'s. */
	int (*destroy)(struct backend *backend, struct sandbox *sandbox, struct error *err);
};

extern const struct backend_ops docker_backend;
extern const struct backend_ops native_backend;
