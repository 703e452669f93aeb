/* The disk that holds Redis's files. lua/lib/room.lua says what is refused when it runs short. */
#pragma once

#include "store/redis/store.h"

/* -EDQUOT while the disk is too full for any job to be accepted. */
int store_check_disk(struct store *store, struct error *err);

/*
 * Redis's append-only file also holds all that has been deleted, until it doubles in size and Redis
 * rewrites it. On a host that sees the disk running short, this has it rewritten sooner.
 */
void store_compact_if_short(struct store *store);
