/*
 * The worker's process that watches the blob store, removes what has expired from it, and moves
 * large requests and results there. The store may hang, so the heartbeat does none of this itself.
 */
#pragma once

#include "store/blobs/objects.h"
#include "store/redis/store.h"

/* What the collector last saw of the store, in memory that the worker's processes share. */
struct store_sighting;

/* Call it before the fork. */
int store_sighting_new(struct store_sighting **out, struct error *err);
void store_sighting_free(struct store_sighting **sighting);

/* Waits a moment for the collector's first look, so that a new worker announces its store at once.
 */
void store_sighting_await(const struct store_sighting *sighting);
/* Adds the store's id as a feature, if the store was there. */
void store_sighting_add_feature(const struct store_sighting *sighting, struct strv *features);

/* Runs until the worker stops, and returns the exit code. */
int blob_collector_run(struct store *store, struct store_sighting *sighting);
