/* The worker daemon: a master, and its launcher, slots, heartbeat and history writer. */
#pragma once

#include "config/language.h"
#include "config/settings.h"
#include "launcher/client.h"
#include "store/redis/store.h"

/* What the master hands to each child. */
struct worker {
	const struct settings *settings;
	struct languages languages;
	struct launcher_socket launcher_socket;
	int launcher_program_fd;
	/* Not connected in the master, so each child gets a connection of its own. */
	struct store *store;
	/* Names this run of the worker in Redis; WORKER_ID names all of its runs. */
	char *instance;
};

/* Runs until it is told to stop. Gives the exit code, or fails before anything has started. */
int worker_run(const struct settings *settings, struct error *err);
