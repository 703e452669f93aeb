/* Results and errors in Piston's form. */
#pragma once

#include "api/piston/runtimes.h"

/* Adds the context that piston_answer_waiter() needs. */
void piston_print_context(struct buf *out, const struct piston_runtime *runtime);

void piston_answer_waiter(struct answer *out, const struct waiter *waiter);
void piston_answer_error(struct answer *out, enum api_error error, const char *message,
			 struct slice context);
