/*
 * Checks the backend again and again: whether it works, which images it has, and what was left
 * behind.
 */
#pragma once

#include "launcher/language_states.h"

struct health;

/*
 * Makes the first check before it returns. `fatal_fd` is an eventfd, which is written when the
 * backend has a fault that waiting will not mend.
 */
struct health *health_start(const struct settings *settings, const struct languages *languages,
			    struct backend *backend, struct language_states *states, int fatal_fd);
/* Sweeps a last time. False while a pull, which cannot be stopped, still uses the backend. */
bool health_stop(struct health *health);

/* Fills in whether the backend is ready. */
void health_status(struct health *health, struct launcher_status *out);
/* 0, -EHOSTDOWN, or -ENOTSUP when waiting will not help. */
int health_ready(struct health *health, struct error *err);
/* The image for a new sandbox; -EHOSTDOWN when none can be made now. */
int health_image(struct health *health, size_t language, bool for_proof, struct sandbox_image *out,
		 struct error *err);
/* Another thread found the backend away: say so until a check passes. */
void health_report_away(struct health *health, const struct error *cause);
