/*
 * Where sandboxes come from and go to. The pool starts some before their jobs are known, and
 * destroys used ones, on threads of its own. A sandbox that was lent never comes back into it.
 */
#pragma once

#include "launcher/health.h"

struct pool;

struct pool *pool_start(const struct settings *settings, const struct languages *languages,
			struct backend *backend, struct health *health);
/* Destroys what it holds. Nothing may be on loan. */
void pool_stop(struct pool *pool);

struct loan {
	struct sandbox *sandbox;
	size_t language;
	uint64_t memory_bytes;
};

/* A warm sandbox if there is one, else a new one, with this memory limit in force. */
int pool_lend(struct pool *pool, size_t language, uint64_t memory_bytes, struct loan *out,
	      struct error *err);
/* Has the sandbox destroyed soon, and clears the loan. */
void pool_discard(struct pool *pool, struct loan *loan);

void pool_status(struct pool *pool, struct launcher_status *out);
