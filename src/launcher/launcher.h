/*
 * The launcher is the one process that holds root or the Docker socket. It makes sandboxes, keeps
 * some ready, and lends them to slots, one at a time each.
 *
 * The worker's master opens the door before it forks anything, and keeps both ends, so that
 * either side can restart. A client sends a private socket through the door; when that closes,
 * for whatever reason, the client's sandbox is destroyed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "launcher/backend.h"

struct launcher_door {
	int launcher_fd; /* every child but the launcher closes this end */
	int client_fd;
};

int launcher_door_open(struct launcher_door *out, struct error *err);
void launcher_door_close(struct launcher_door *door);

/*
 * The body of the launcher's process; returns its exit status. On SIGTERM, or when the door's
 * other end is closed everywhere, it destroys every sandbox, lent or not: stop it after the slots.
 * It ignores SIGINT, which a terminal sends to the whole process group. When a restart cannot
 * help, as with a runtime that is not registered, the status is PREFORK_EXIT_FATAL.
 */
int launcher_main(const struct settings *settings, const struct languages *languages,
		  int launcher_fd);

struct launcher_language {
	char id[LANGUAGE_ID_SIZE];
	bool available;
	struct sandbox_image image;
	char reason[256]; /* why it is not available */
};

struct launcher_status {
	bool ready;
	bool surveyed;	  /* `languages` has been filled in; it is kept while not ready */
	char reason[512]; /* why it is not ready */
	uint64_t pool_hits, pool_misses; /* since this launcher started */
	uint32_t language_count;
	struct launcher_language languages[LANGUAGES_MAX]; /* in the configured order */
};

/* One process's line to the launcher. It connects when first used, and again after a failure. */
struct launcher_client {
	int door_fd; /* borrowed */
	int fd;
};

void launcher_client_init(struct launcher_client *client, int client_fd);
void launcher_client_close(struct launcher_client *client);

/*
 * Answered from the launcher's memory. `out` is always filled in: a launcher that does not answer
 * within two seconds is not ready, with that as the reason.
 */
void launcher_status(struct launcher_client *client, struct launcher_status *out);

/* A launcher of one's own, for a command that runs a few jobs. It neither pools nor pulls. */
struct launcher_private {
	pid_t pid;
	int client_fd;
};

/* Returns once it is ready, or with the reason why it is not. */
int launcher_start_private(const struct settings *settings, const struct languages *languages,
			   struct launcher_private *out, struct error *err);
/* Returns once its sandboxes are gone. */
void launcher_stop_private(struct launcher_private *launcher);
