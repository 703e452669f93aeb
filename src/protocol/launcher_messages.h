/*
 * What a client may ask of the launcher, and the answers. Each is one packet. Both ends are the
 * same program, so the structures travel as they are.
 */
#pragma once

#include "launcher/launcher.h"

enum launcher_verb {
	LAUNCHER_STATUS = 1, /* answered by a struct launcher_status */
	LAUNCHER_ACQUIRE,    /* the reply comes with the sandbox's socket */
	LAUNCHER_SET_MEMORY,
	LAUNCHER_USAGE,
	LAUNCHER_AUTOPSY, /* the usage of a sandbox that has ended, or was killed */
	LAUNCHER_PROBE,	  /* -EHOSTDOWN if the backend is away */
	LAUNCHER_KILL,	  /* not answered */
	LAUNCHER_RELEASE, /* not answered */
	LAUNCHER_VERB_END,
};

struct launcher_request {
	uint32_t verb;
	/* For ACQUIRE and SET_MEMORY: the program's own limit, and what is held on its behalf. */
	uint32_t memory_mb;
	uint64_t held_bytes;
	char language[40];
};

struct launcher_reply {
	int32_t code; /* 0, or a negative errno that `error` explains */
	bool multiplexed;
	bool oom_is_fatal;
	uint32_t nproc;
	struct sandbox_usage usage;
	struct error error;
};

/* A request that has passed every check. */
struct launcher_order {
	enum launcher_verb verb;
	size_t language; /* an index of the configured languages */
	uint64_t memory_bytes;
};

/* -EPERM for anything but a known verb, a configured language and limits within its maxima. */
int protocol_check(struct slice packet, const struct settings *settings,
		   const struct languages *languages, struct launcher_order *out,
		   struct error *err);

/* The most that a sandbox may hold for a job: its files, their snapshot and one input. */
uint64_t protocol_max_held_bytes(const struct settings *settings, const struct language *language);
/* The limit of a sandbox whose program may use `memory_mb`. */
uint64_t protocol_memory_bytes(uint64_t memory_mb, uint64_t held_bytes);

/* Neither waits. `passed_fd` is -1 for none. Receiving returns the packet's true length. */
int protocol_send(int fd, const void *data, size_t len, int passed_fd);
ssize_t protocol_receive(int fd, void *data, size_t len, int *passed_fd);

/* The two halves of a client's call, between which it may wait on `client->fd` as it likes. */
int launcher_send(struct launcher_client *client, const struct launcher_request *request,
		  struct error *err);
int launcher_receive(struct launcher_client *client, struct launcher_reply *out, int *sandbox_fd,
		     struct error *err);
