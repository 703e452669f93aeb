/* Results and errors in Jobe's form. The context of a run's request is its language's id. */
#pragma once

#include "http/front_end.h"

#define JOBE_FILES_MISSING "One or more of the specified files is missing/unavailable"

void jobe_answer_waiter(struct answer *out, const struct waiter *waiter);
void jobe_answer_error(struct answer *out, enum api_error error, const char *message,
		       struct slice context);
