/* The list of front ends, and which of them the operator has switched on. */
#pragma once

#include "http/front_end.h"

/* cee's own is the first, and NULL the last. */
extern const struct front_end *const front_ends[];

/* cee's own always is; another if COMPATIBLE_APIS has it. */
bool front_end_is_on(const struct front_end *front_end, const struct settings *settings);

/* Reads the tables of those that are on. `out` starts zeroed. Free it whatever the outcome. */
int served_apis_load(const struct settings *settings, const struct languages *languages,
		     struct served_apis *out, struct error *err);
void served_apis_free(struct served_apis *apis);
#define auto_served_apis CLEANUP(served_apis_free)
