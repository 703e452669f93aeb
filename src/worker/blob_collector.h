/*
 * The worker's process that watches the blob store, removes what has expired from it, and moves
 * large requests and results there. The store may hang, so the heartbeat does none of this itself.
 */
#pragma once

#include "store/redis/store.h"

/* What the collector last saw of the store, in memory that the worker's processes share. */
struct blob_store_state {
	_Atomic bool has_looked;
	/* The store's id, as a number so that it is never read half written. 0 while it is away. */
	_Atomic uint64_t id;
};

/* Waits a moment for the collector's first look, so that a new worker's first beat has it. */
void blob_store_state_await(const struct blob_store_state *state);
/* Adds the store's id as a feature, if the store was there. */
void blob_store_state_add_feature(const struct blob_store_state *state, struct strv *features);

/* Runs until the worker stops, and returns the exit code. */
int blob_collector_run(struct store *store, struct blob_store_state *state);
