/*
 * The large requests and results of jobs that have ended move from Redis to the blob store, and
 * stay there for as long as their records. A note of the object takes the place of each one's
 * value.
 */
#pragma once

#include "store/blobs/blobs.h"

/* Moves one, if any is due. Returns 1 if there may be more to do at once, else 0. */
int moved_take_next(struct blobs *blobs, struct error *err);

/* Whether a script gave such a note in place of a value. */
bool moved_is_note(const redisReply *value);

/*
 * Adds the bytes that the note stands for. -EREMOTE if `blobs` is NULL; -ENOENT if they are lost or
 * corrupt; -EHOSTDOWN if the store is away, or is not the one that has them.
 */
int moved_read(struct blobs *blobs, const redisReply *note, struct buf *out, struct error *err);

/* Of a result's note: the result as lists show it, which stays in Redis. */
struct slice moved_brief(const redisReply *note);
