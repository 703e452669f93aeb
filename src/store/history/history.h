/*
 * The history of jobs, in Postgres. Every call has a deadline, and connects when it must.
 *
 * Errors: -ENOENT for what is not there, -EHOSTDOWN when Postgres does not answer in time or has no
 * tables yet, -EIO for the rest. After -EHOSTDOWN, calls fail at once for 1 to 10 seconds.
 */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "job/result/record.h"

struct history;

/* Gives NULL when DATABASE_URL is unset, and -EINVAL when it is malformed. Does not connect. */
int history_open(const struct settings *settings, struct history **out, struct error *err);
void history_close(struct history **history);
#define auto_history CLEANUP(history_close)

/* Whether Postgres answers, with tables of a version that this program knows. */
int history_check(struct history *history, struct error *err);
/* After history_check() has passed: whether the connection is by TCP, and without TLS. */
bool history_is_unencrypted(const struct history *history);

/*
 * The record, with the whole result if the job has ended. One of more than `max_result_bytes` is
 * left out; 0 is no limit. The caller checks the record's tenant.
 */
int history_get_record(struct history *history, const char *id, size_t max_result_bytes,
		       struct job_record *out, struct error *err);
/*
 * Adds the records of those ids that are `tenant`'s, or anyone's if that is NULL, in their order.
 * The results' sizes are taken from `room_bytes`, and from the first that does not fit they are
 * left out. Each id must be well formed.
 */
int history_get_records(struct history *history, const struct strv *ids, const char *tenant,
			size_t *room_bytes, struct record_list *out, struct error *err);
/* Adds the body as it was submitted. -EFBIG for one of more than `max_bytes`; 0 is no limit. */
int history_get_request(struct history *history, const char *id, size_t max_bytes, struct buf *out,
			struct error *err);

/* When the filter's `before` was created. -ENOENT if the viewer may see no such job. */
int history_find_cursor(struct history *history, const struct record_filter *filter,
			int64_t *created_us, struct error *err);
/* Of those that were created before that time, unless it is 0. */
int history_count_dead_letters(struct history *history, int64_t before_us, int64_t *count,
			       struct error *err);

/* Newest first, with abridged results. `before` needs `before_us`. `out` stays empty on failure. */
int history_list(struct history *history, const struct record_filter *filter,
		 struct record_list *out, struct error *err);
