/* For a process that cannot wait for Redis on each refusal, and so counts many at once. */
#pragma once

#include "store/redis/store.h"

/* Adds to cee_refusals_total. While Redis is away, the count is lost. */
void store_count_refusals(struct store *store, const char *cause, int64_t count);
