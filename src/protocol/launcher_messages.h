/*
 * What a client may ask of the launcher, and the answers. Each is one packet. Both programs come
 * from one build (see launcher/spawn.h), so the structures travel as they are.
 */
#pragma once

#include <stdio.h>

#include "config/language.h"

/* The hard limit on descriptors in every sandbox. */
#define SANDBOX_OPEN_FILES 4096

#define LAUNCHER_WITHDRAWAL_SIZE 320
#define LAUNCHER_TENANT_SIZE 72

/* Fills a text field of a message, cut to its size. */
#define LAUNCHER_COPY_TEXT(array, text)                                                            \
	(void)snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)

/* The root file system that a language's sandboxes start from. */
struct sandbox_image {
	char id[80];	  /* changes whenever the content does */
	char version[96]; /* the label cee.version, or empty */
	/*
	 * The launcher sets these two, and not its backend. The revision rises when the id changes,
	 * or the files of an exported root do.
	 */
	uint32_t revision;
	/* When the revisions began to count, if files can change under an id; else 0. */
	int64_t counted_since_unix_us;
};

/* As seen from outside, since the sandbox was made. */
struct sandbox_usage {
	bool counted; /* false when the two counters cannot be read */
	uint64_t oom_kills;
	uint64_t cpu_ns;
	/* Its anonymous and tmpfs pages now. This and the next are 0 where they were not read. */
	uint64_t resident_bytes;
	/* No less than their peak since the last reading. */
	uint64_t peak_bytes;
	/*
	 * The kernel's own peak where a reading does not reset it, as on cgroup v2; else 0. Unless
	 * it has risen since the last reading, `peak_bytes` may be that of an earlier step.
	 */
	uint64_t lifetime_peak_bytes;
	/* It has ended because the kernel that ran it, gVisor's, crashed. */
	bool crashed;
};

/* What a waiting runtime took to start. It counts as the beginning of the job's first step. */
struct head_start {
	int64_t wall_ns;
	int64_t cpu_ns;
};

struct launcher_language {
	char id[LANGUAGE_ID_SIZE];
	bool available; /* it has an image */
	struct sandbox_image image;
	char reason[256]; /* why it is not available */
	/*
	 * Why it takes no jobs until a proof has passed, or "". What comes before the first colon
	 * is a fixed phrase, which names nothing of the host.
	 */
	char withdrawal[LAUNCHER_WITHDRAWAL_SIZE];
	bool proof_due;
};

struct launcher_status {
	bool ready;
	bool images_checked; /* `languages` has been filled in; it is kept while not ready */
	char reason[512];    /* why it is not ready */
	uint64_t pool_hits, pool_misses, runtime_hits; /* since this launcher started */
	uint64_t memory_taken_bytes;
	uint32_t jobs_waiting_for_memory;
	uint32_t language_count;
	struct launcher_language languages[LANGUAGES_MAX]; /* in the configured order */
};

enum launcher_verb {
	LAUNCHER_STATUS = 1, /* answered by a struct launcher_status */
	/*
	 * The reply comes with the sandbox's socket. While the job waits for memory, replies with
	 * the code -EAGAIN come before it.
	 */
	LAUNCHER_ACQUIRE,
	LAUNCHER_SET_LIMITS,
	LAUNCHER_USAGE,
	LAUNCHER_CPU_USAGE,   /* the same without the memory figures */
	LAUNCHER_FINAL_USAGE, /* the usage of a sandbox that has ended, or was killed */
	LAUNCHER_PROBE,	      /* -EHOSTDOWN if the backend is away */
	LAUNCHER_KILL,	      /* not answered */
	LAUNCHER_RELEASE,     /* not answered */
	/* Whether the language is proven, after a job's failure; -EHOSTDOWN if it is withdrawn. */
	LAUNCHER_CHECK_LANGUAGE,
	/*
	 * Neither is answered. Between the two, sandboxes are a proof's: they are made even for a
	 * withdrawn language, and never come from the warm pool.
	 */
	LAUNCHER_BEGIN_PROOF,
	LAUNCHER_END_PROOF,
	LAUNCHER_VERB_END,
};

enum proof_outcome {
	PROOF_UNDECIDED,
	PROOF_PASSED,
	PROOF_FAILED,
};

/* A client may hold one sandbox of each role. A request is about one, but RELEASE frees both. */
enum sandbox_role {
	ROLE_PROGRAM,
	ROLE_CHECKER,
	ROLE_COUNT,
};

struct launcher_request {
	uint32_t verb;
	/* For ACQUIRE and SET_LIMITS: the program's own limit, and what is held on its behalf. */
	uint32_t memory_mb;
	uint64_t held_bytes;
	char language[40];
	/* The program's processes and threads; 0 for DOCKER_PIDS_LIMIT alone. */
	uint32_t processes;
	/* For ACQUIRE: the highest memory limit that the job will ask for. */
	uint32_t job_memory_mb;
	/* For ACQUIRE: the slot's number from 1, which chooses among SLOT_CORES; 0 for no slot. */
	uint32_t slot;
	/* For BEGIN_PROOF: ACQUIRE does not wait for memory, but gives -EHOSTDOWN. */
	uint16_t only_if_room;
	/* For END_PROOF: an enum proof_outcome, and why it failed. */
	uint16_t proof_outcome;
	char failure[LAUNCHER_WITHDRAWAL_SIZE];
	uint32_t role; /* an enum sandbox_role */
	/* For ACQUIRE: if the sandbox has a socket that no daemon is part of, send that one. */
	uint16_t wants_direct;
	/* For ACQUIRE: a waiting runtime suits the job. */
	uint16_t wants_runtime;
	/* For a checker's ACQUIRE and SET_LIMITS: room for a test's files, beside its limit. */
	uint64_t room_bytes;
	/* For a job's first ACQUIRE: what its other sandbox will need. Both are admitted. */
	uint64_t partner_bytes;
	/* For ACQUIRE and SET_LIMITS of a job that takes live input: its tenant. Else "". */
	char interactive_tenant[LAUNCHER_TENANT_SIZE];
};

struct launcher_reply {
	int32_t code; /* 0, or a negative errno that `error` explains */
	/* For ACQUIRE: the socket leads through Docker's daemon. See docker_stream.h. */
	bool multiplexed;
	/* For ACQUIRE: a lack of memory ends the whole sandbox, and not one process. */
	bool oom_is_fatal;
	/* For ACQUIRE: the supervisor cannot measure its own CPU time. */
	bool lacks_cpu_clock;
	/* For ACQUIRE: the sandbox is bound to one core. */
	bool pinned;
	/* For CHECK_LANGUAGE: a proof has passed on the image as it is now. */
	bool proven;
	/* For CHECK_LANGUAGE: the image has changed since the job's first sandbox was made. */
	bool image_changed;
	uint32_t nproc;
	/* For ACQUIRE: a runtime waits in the sandbox, after this head start. */
	bool runtime_waits;
	struct head_start head_start;
	/* For ACQUIRE: what the sandbox started from. */
	struct sandbox_image image;
	struct sandbox_usage usage;
	struct error error;
};

/* A request that has passed every check. */
struct checked_request {
	enum launcher_verb verb;
	enum sandbox_role role;
	size_t language; /* an index of the configured languages */
	uint64_t memory_bytes;
	/* The sandbox's limit, with the supervisor; 0 for DOCKER_PIDS_LIMIT. */
	uint64_t pids;
	uint64_t job_memory_bytes;
	uint64_t partner_bytes;
	/* The least size of SANDBOX_COMPILER_SCRATCH. */
	uint64_t scratch_bytes;
	/* The core that the sandbox is bound to, or -1. */
	int core;
	bool only_if_room;
	bool wants_direct;
	bool wants_runtime;
	char interactive_tenant[LAUNCHER_TENANT_SIZE];
	enum proof_outcome proof_outcome;
	/* Printable text. It is "" unless the proof failed. */
	char failure[LAUNCHER_WITHDRAWAL_SIZE];
};

/* -EPERM for anything but a known verb, a configured language and limits within its maxima. */
int launcher_request_check(struct slice packet, const struct settings *settings,
			   const struct languages *languages, struct checked_request *out,
			   struct error *err);

/* The most that a sandbox may hold for a job: its files, their snapshot and one input. */
uint64_t sandbox_max_held_bytes(const struct settings *settings, const struct language *language);
/*
 * Whether a checker's room lies in SANDBOX_COMPILER_SCRATCH, which is then made large enough. If
 * not it fits in /dev/shm, so that any warm sandbox will do.
 */
bool sandbox_room_is_scratch(const struct language *language, uint64_t room_bytes);
/* The limit of a sandbox whose program may use `memory_mb`. */
uint64_t sandbox_memory_bytes(uint64_t memory_mb, uint64_t held_bytes);
