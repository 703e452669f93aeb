/* The store's upkeep, which any process may do. */
#pragma once

#include "store/redis/store.h"

#define STORE_SWEEP_INTERVAL_MS 1000

/*
 * Takes back jobs whose lease has run out, ends those that have waited too long, and frees what
 * has expired. Workers call it at the interval above, and so does the API tier, so that jobs end
 * even when no worker is left. A call soon after anyone else's does nothing.
 */
int store_sweep(struct store *store, struct error *err);
