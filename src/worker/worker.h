/* What the processes of a worker have in common. */
#pragma once

#include "config/language.h"
#include "config/settings.h"
#include "job/spec.h"
#include "launcher/client.h"
#include "store/redis/store.h"
#include "worker/blob_collector.h"
#include "worker/cache/compile_cache.h"

/*
 * Reads a request of cee's own API. The first release stored no spec, so the jobs that it accepted
 * are translated when they are claimed. A front end lies above the worker, so the caller passes it
 * in.
 */
typedef int request_translator(struct slice request, const struct settings *settings,
			       const struct languages *languages, struct job_spec *spec,
			       struct error *err);

/* In memory that the master maps before it forks, so all of its children see the same. */
struct worker_shared {
	struct blob_store_state blob_store;
	struct compile_cache_counts compile_counts;
};

/* What the master hands to each child. */
struct worker {
	const struct settings *settings;
	struct languages languages;
	request_translator *translate_request;
	/* The front ends' kinds of callback, up to a NULL. */
	const struct callback_form *const *callback_forms;
	struct launcher_socket launcher_socket;
	int launcher_program_fd;
	/* Not connected in the master, so each child gets a connection of its own. */
	struct store *store;
	struct worker_shared *shared;
	/* Names this run of the worker in Redis; WORKER_ID names all of its runs. */
	char *instance;
};
