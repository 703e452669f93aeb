/*
 * Where sandboxes come from and go to. The pool starts some before their jobs are known, and
 * destroys used ones, on threads of its own. A sandbox that was lent never comes back into it.
 */
#pragma once

#include "launcher/health.h"

struct warm_pool;

struct warm_pool *warm_pool_start(const struct settings *settings,
				  const struct languages *languages, struct backend *backend,
				  struct health *health);
/* Destroys what it holds. Nothing may be on loan. */
void warm_pool_stop(struct warm_pool *pool);

struct pooled_sandbox {
	struct sandbox *sandbox;
	size_t language;
	uint64_t memory_bytes;
};

/* A warm sandbox if there is one, else a new one, with this memory limit in force. */
int warm_pool_take(struct warm_pool *pool, size_t language, uint64_t memory_bytes,
		   struct pooled_sandbox *out, struct error *err);
/* Has the sandbox destroyed soon, and clears the loan. */
void warm_pool_discard(struct warm_pool *pool, struct pooled_sandbox *held);

void warm_pool_status(struct warm_pool *pool, struct launcher_status *out);
