/* The launcher's side of one client's connection: a thread that answers it, and its sandboxes. */
#pragma once

#include "launcher/monitor.h"
#include "launcher/shared_core.h"
#include "launcher/warm_pool.h"

/* What the sessions share. */
struct sessions {
	const struct settings *settings;
	const struct languages *languages;
	struct backend *backend;
	struct language_states *states;
	struct health *health;
	struct warm_pool *pool;
	struct shared_core *shared_core;
	struct memory_budget budget;
	int stop_fd; /* an eventfd; every session ends once it is readable */

	struct monitor monitor;
	size_t count;
};

/* Takes over `fd`. */
void session_start(struct sessions *sessions, int fd);
/* Returns once every session has given up its sandbox. */
void sessions_stop(struct sessions *sessions);
