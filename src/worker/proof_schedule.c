#include "worker/proof_schedule.h"

#include <sys/param.h>

/* The pause after a proof that did not pass doubles each time, between these. */
#define FIRST_PAUSE_MS 1000
#define MAX_WITHDRAWN_PAUSE_MS 5000
#define MAX_UNDECIDED_PAUSE_MS 600000

static bool is_due(const struct proof_retry *retry, const struct launcher_language *language,
		   int64_t now_ms)
{
	bool overdue = language->withdrawal[0] && retry->pause_ms > MAX_WITHDRAWN_PAUSE_MS;
	return language->proof_due &&
	       (now_ms >= retry->next_ms || retry->revision != language->image.revision || overdue);
}

ssize_t proof_schedule_next(const struct proof_schedule *schedule,
			    const struct launcher_status *status, int64_t now_ms)
{
	/* The languages take turns, so that a broken one does not keep the others from theirs. */
	for (size_t turn = 0; status->ready && turn < status->language_count; turn++) {
		size_t i = (schedule->first_in_turn + turn) % status->language_count;
		const struct launcher_language *language = &status->languages[i];
		if (is_due(&schedule->retries[i], language, now_ms) &&
		    (language->withdrawal[0] || now_ms >= schedule->next_ms))
			return (ssize_t)i;
	}
	return -1;
}

void proof_schedule_note(struct proof_schedule *schedule, size_t index,
			 const struct launcher_language *language, bool passed, int64_t now_ms)
{
	struct proof_retry *retry = &schedule->retries[index];
	bool withdrawn = language->withdrawal[0];
	int64_t longest_ms = withdrawn ? MAX_WITHDRAWN_PAUSE_MS : MAX_UNDECIDED_PAUSE_MS;
	int64_t doubled_ms = MAX(2 * retry->pause_ms, FIRST_PAUSE_MS);
	retry->pause_ms = passed ? 0 : MIN(doubled_ms, longest_ms);
	retry->next_ms = now_ms + retry->pause_ms;
	retry->revision = language->image.revision;
	schedule->first_in_turn = index + 1;
	if (!withdrawn)
		schedule->next_ms = now_ms + schedule->interval_ms;
}
