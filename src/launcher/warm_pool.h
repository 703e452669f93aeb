/*
 * The warm pool starts some sandboxes before their jobs are known, and destroys used ones, on
 * threads of its own. A sandbox that a job has had never comes back into it.
 */
#pragma once

#include "launcher/health.h"
#include "launcher/memory_budget.h"

struct warm_pool;

/* What the pool holds, ready or used, is counted in `budget`. */
struct warm_pool *warm_pool_start(const struct settings *settings,
				  const struct languages *languages, struct backend *backend,
				  struct health *health, struct memory_budget *budget);
/* Destroys what it holds. Every sandbox that was taken must have been discarded. */
void warm_pool_stop(struct warm_pool *pool);

struct pooled_sandbox {
	struct sandbox *sandbox;
	size_t language;
	/* Its present memory limit. */
	uint64_t memory_bytes;
	struct sandbox_image image;
	/* Its job takes live input, and so mostly leaves the cores idle. */
	bool interactive;
	bool runtime_waits;
	struct head_start head_start;
};

/*
 * A warm sandbox if there is one, else a new one, with the request's limit on memory and its
 * scratch space. A runtime waits in it only if the request wants one. The caller counts its memory.
 */
int warm_pool_take(struct warm_pool *pool, const struct checked_request *request,
		   struct pooled_sandbox *out, struct error *err);
/* The same, but always a new one, which counts as no miss and as no demand for the language. */
int warm_pool_make_for_proof(struct warm_pool *pool, size_t language, uint64_t memory_bytes,
			     struct pooled_sandbox *out, struct error *err);
/* Has the sandbox destroyed soon, and clears `held`. Its files take `resident_bytes` until then. */
void warm_pool_discard(struct warm_pool *pool, struct pooled_sandbox *held,
		       uint64_t resident_bytes);
/*
 * For a job that needs the memory: destroys a used sandbox now, or else a ready one. False if it
 * has none.
 */
bool warm_pool_give_up_one(struct warm_pool *pool);

void warm_pool_status(struct warm_pool *pool, struct launcher_status *out);
