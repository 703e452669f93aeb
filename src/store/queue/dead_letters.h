/* The dead letters that Redis holds: jobs that ended as internal errors after MAX_ATTEMPTS. */
#pragma once

#include "job/result/record.h"
#include "store/queue/accept.h"

/* Starts zeroed. */
struct dead_letter {
	struct job_record record;
	struct buf request;
	bool live;
};

void dead_letter_free(struct dead_letter *letter);
#define auto_dead_letter CLEANUP(dead_letter_free)

/* -ENOENT if `id` is no dead letter, here and below. */
int store_get_dead_letter(struct store *store, const char *id, struct dead_letter *out,
			  struct error *err);

/*
 * Submits the job again, as a new job of the same tenant, and takes the letter off the list
 * unless that was refused.
 */
int store_retry_dead_letter(struct store *store, const char *id, struct admission *out,
			    struct error *err);
/* Takes it off the list; the record stays. */
int store_purge_dead_letter(struct store *store, const char *id, struct error *err);
