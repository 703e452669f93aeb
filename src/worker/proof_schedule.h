/*
 * Chooses the next of the proofs that no job waits for: of a language that is new, has changed or
 * is withdrawn. They run one at a time.
 */
#pragma once

#include <sys/types.h>

#include "protocol/launcher_messages.h"

struct proof_retry {
	/* The image's revision at the last try. Another is worth a try at once. */
	uint32_t revision;
	int64_t pause_ms, next_ms;
};

/* Set the first two. */
struct proof_schedule {
	/* PROOF_INTERVAL_MS, and when it next ends. A withdrawn language does not wait. */
	int64_t interval_ms, next_ms;
	size_t first_in_turn;
	struct proof_retry retries[LANGUAGES_MAX];
};

/* The language to prove now, or -1. */
ssize_t proof_schedule_next(const struct proof_schedule *schedule,
			    const struct launcher_status *status, int64_t now_ms);
/* `language` is the status from which the proof was chosen. */
void proof_schedule_note(struct proof_schedule *schedule, size_t index,
			 const struct launcher_language *language, bool passed, int64_t now_ms);
