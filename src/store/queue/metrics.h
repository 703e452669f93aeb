/* The cluster's metrics, which are kept in Redis and so are the same from every host. */
#pragma once

#include "store/redis/store.h"

/* Adds them in Prometheus's text format. */
int store_print_metrics(struct store *store, struct buf *out, struct error *err);

/*
 * Counts a refused request. `cause` is a constant of a-z and "_". store_accept() counts its own.
 * While Redis is away, the count is lost.
 */
void store_count_refusal(struct store *store, const char *cause);
