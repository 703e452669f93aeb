/* For a process that must not read a large problem. */
#pragma once

#include "store/redis/store.h"

/* The bytes of a stored problem's document, or 0 if the tenant has no such problem. */
int problem_size(struct store *store, const char *tenant, const char *name, int64_t *out,
		 struct error *err);
