/* Jobs that ended as internal errors after MAX_ATTEMPTS. A letter lasts as long as its record. */
#pragma once

#include "job/record.h"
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

/* Up to `limit` records, newest first. */
int store_list_dead_letters(struct store *store, size_t limit, struct record_list *out,
			    struct error *err);
/* Adds the ids of them all. */
int store_dead_letter_ids(struct store *store, struct strv *out, struct error *err);

/*
 * Submits the job again, as a new job of the same tenant, and takes the letter off the list
 * unless that was refused.
 */
int store_retry_dead_letter(struct store *store, const char *id, struct admission *out,
			    struct error *err);
/* Takes it off the list; the record stays. */
int store_purge_dead_letter(struct store *store, const char *id, struct error *err);
