/* Decides what follows a try: nothing more, or another after a pause. */
#pragma once

#include "job/callback.h"
#include "store/callbacks/callbacks.h"

/* `retry_after_seconds` is 0 if the receiver asked for no pause. */
struct callback_outcome outcome_of_answer(const struct callback_form *form,
					  const struct callback_try *try, int status,
					  int64_t retry_after_seconds);
struct callback_outcome outcome_of_no_answer(const struct callback_form *form,
					     const struct callback_try *try, const char *cause);
/* The request was not sent, through no fault of the receiver's. Every form retries that. */
struct callback_outcome outcome_of_own_failure(const struct callback_try *try, const char *cause);
