/* The dashboard's figures over time. */
#pragma once

#include "base/json.h"
#include "store/redis/store.h"

enum stats_range {
	STATS_HOUR,
	STATS_DAY
};

/* The answer of /dashboard/stats: one tenant's part, or with NULL the operator's whole. */
int store_get_stats(struct store *store, const char *tenant, enum stats_range range, cJSON **out,
		    struct error *err);
