/* Changing the history. Errors are as in history.h. */
#pragma once

#include "store/history/backlog.h"
#include "store/history/history.h"

/* As history_open(), with the longer deadlines that large writes need. */
int history_open_for_writing(const struct settings *settings, struct history **out,
			     struct error *err);

/* Writes all of the entries or none. One that is repeated or out of date changes nothing. */
int history_write(struct history *history, const struct backlog_batch *batch, struct error *err);

/* Deletes some of the jobs older than `days` (0 is none), and returns how many. */
int history_prune(struct history *history, int64_t days, struct error *err);

/*
 * Takes a dead letter off the list, and returns whether there was one. A `known_letter` is marked
 * even if its row does not call it one yet, since the job's last change may still be on its way.
 */
int history_purge_dead_letter(struct history *history, const char *id, bool known_letter,
			      struct error *err);
