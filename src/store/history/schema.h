/* The history's tables. Their version is the number of the last file of sql/ that was applied. */
#pragma once

#include "store/history/history.h"

/*
 * Applies the migrations that are missing, all or none, while other hosts wait their turn.
 * -EIO if the tables are of a later version than this program knows.
 */
int history_migrate(struct history *history, struct error *err);

/* Begins a transaction that no other writer or migration runs beside. */
int history_begin(struct history *history, struct error *err);
