/* How the warm pool is shared out among languages, by what was asked for lately. Pure. */
#pragma once

#include <sys/types.h>

#include "config/language.h"

struct demand {
	size_t count;
	struct demand_language {
		double share; /* of the recent jobs */
		size_t warm;  /* sandboxes that are ready, or being made */
		bool usable;  /* another can be made now */
		/* When the last job came that a waiting runtime suits, or 0. */
		int64_t suited_ms;
		/* Between these two times, its runtime is worth starting. */
		int64_t runtimes_from_ms, runtimes_until_ms;
		size_t runtimes; /* that wait, or are being started */
	} languages[LANGUAGES_MAX];
};

void demand_note_job(struct demand *demand, size_t language);
/* The language that gains most from another sandbox, or -1. */
ssize_t demand_neediest(const struct demand *demand);
/* In a full pool: the language that should give up a sandbox to the neediest, or -1. */
ssize_t demand_surplus(const struct demand *demand);

void demand_note_suited_job(struct demand_language *language, int64_t now_ms);
void demand_note_failed_runtime(struct demand_language *language, int64_t now_ms);
bool demand_wants_runtimes(const struct demand_language *language, int64_t now_ms);
/*
 * Whether one more runtime of `bytes` fits, where all may take `room_bytes` and `held_bytes` is
 * taken.
 */
bool demand_has_runtime_room(const struct demand_language *language, uint64_t bytes,
			     uint64_t held_bytes, uint64_t room_bytes);
