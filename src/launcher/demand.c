#include "launcher/demand.h"

/* What one job adds to its language's share: about the last ten count. */
#define JOB_WEIGHT 0.1
/* So that a language that nobody has asked for gets room that would be of little use to others. */
#define BASE_SHARE 0.03
/* A swap costs a sandbox, so it must gain this many times what it loses. */
#define SWAP_GAIN 2.0
/* A language whose jobs are further apart than this gets no waiting runtime. */
#define SELDOM_MS (INT64_C(10) * 60 * 1000)

/* What the language's `nth` warm sandbox is worth. Each serves only deeper bursts than the last. */
static double worth(const struct demand_language *language, size_t nth)
{
	return (language->share + BASE_SHARE) / (double)(nth * nth);
}

void demand_note_job(struct demand *demand, size_t language)
{
	for (size_t i = 0; i < demand->count; i++)
		demand->languages[i].share *= 1 - JOB_WEIGHT;
	demand->languages[language].share += JOB_WEIGHT;
}

ssize_t demand_neediest(const struct demand *demand)
{
	ssize_t best = -1;
	double best_gain = 0;
	for (size_t i = 0; i < demand->count; i++) {
		const struct demand_language *language = &demand->languages[i];
		double gain = worth(language, language->warm + 1);
		if (language->usable && gain > best_gain) {
			best = (ssize_t)i;
			best_gain = gain;
		}
	}
	return best;
}

ssize_t demand_surplus(const struct demand *demand)
{
	ssize_t neediest = demand_neediest(demand);
	if (neediest < 0)
		return -1;
	const struct demand_language *needy = &demand->languages[neediest];
	double least_loss = worth(needy, needy->warm + 1) / SWAP_GAIN;
	ssize_t best = -1;
	for (size_t i = 0; i < demand->count; i++) {
		const struct demand_language *language = &demand->languages[i];
		if (language->warm > 0 && worth(language, language->warm) < least_loss) {
			best = (ssize_t)i;
			least_loss = worth(language, language->warm);
		}
	}
	return best;
}

void demand_note_suited_job(struct demand_language *language, int64_t now_ms)
{
	if (language->suited_ms && now_ms - language->suited_ms < SELDOM_MS)
		language->runtimes_until_ms = now_ms + SELDOM_MS;
	language->suited_ms = now_ms;
}

void demand_note_failed_runtime(struct demand_language *language, int64_t now_ms)
{
	language->runtimes_from_ms = now_ms + SELDOM_MS;
}

bool demand_wants_runtimes(const struct demand_language *language, int64_t now_ms)
{
	return now_ms >= language->runtimes_from_ms && now_ms < language->runtimes_until_ms;
}

bool demand_has_runtime_room(const struct demand_language *language, uint64_t bytes,
			     uint64_t held_bytes, uint64_t room_bytes)
{
	/* Half is kept for languages that have none. */
	return held_bytes + bytes <= (language->runtimes ? room_bytes / 2 : room_bytes);
}
