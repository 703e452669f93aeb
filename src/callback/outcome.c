#include "callback/outcome.h"

#include <sys/param.h>

#include "base/digest.h"

#define FIRST_PAUSE_MS 2000
/* CALLBACK_TIMES in store/queue/lua/lib/storage.lua allows for this. */
#define MAX_PAUSE_MS 3600000
#define MAX_RETRY_AFTER_SECONDS (INT64_C(7) * 86400)
#define HTTP_GONE 410

/*
 * The pause doubles with each try. Each job's is shorter by up to a quarter, so that callbacks
 * which failed together are not all tried again at once.
 */
static int64_t pause_ms(const struct callback_try *try)
{
	int64_t pause = FIRST_PAUSE_MS;
	for (int64_t i = 1; i < try->number && pause < MAX_PAUSE_MS; i++)
		pause = MIN(2 * pause, MAX_PAUSE_MS);
	return pause - pause / 4 * digest_of(slice_of(try->id)).bytes[0] / UINT8_MAX;
}

struct callback_outcome outcome_of_answer(const struct callback_form *form,
					  const struct callback_try *try, int status,
					  int64_t retry_after_seconds)
{
	if (status / 100 == 2)
		return (struct callback_outcome){ CALLBACK_DELIVERED, status };
	if (status == HTTP_GONE || form->max_tries)
		return (struct callback_outcome){ CALLBACK_ABANDONED, status };
	int64_t asked_ms = 1000 * MIN(MAX(retry_after_seconds, 0), MAX_RETRY_AFTER_SECONDS);
	int64_t own_ms = pause_ms(try);
	return (struct callback_outcome){ CALLBACK_PENDING, status,
					  .pause_ms = MAX(own_ms, asked_ms) };
}

struct callback_outcome outcome_of_no_answer(const struct callback_form *form,
					     const struct callback_try *try, const char *cause)
{
	if (!form->max_tries)
		return outcome_of_own_failure(try, cause);
	bool is_last = try->number >= form->max_tries;
	return (struct callback_outcome){ is_last ? CALLBACK_ABANDONED : CALLBACK_PENDING,
					  .cause = cause };
}

struct callback_outcome outcome_of_own_failure(const struct callback_try *try, const char *cause)
{
	return (struct callback_outcome){ CALLBACK_PENDING, .cause = cause,
					  .pause_ms = pause_ms(try) };
}
