/*
 * Compares a program's output with what was expected, piece by piece as it arrives. The answer
 * does not depend on where the pieces are cut, and the memory used does not depend on the output.
 */
#pragma once

#include "job/comparison.h"

struct comparer;

/* Borrows `expected` until the comparer is freed. */
struct comparer *comparer_new(const struct comparison *how, struct slice expected);
void comparer_free(struct comparer **comparer);
#define auto_comparer CLEANUP(comparer_free)

/*
 * Has `forget` called each time that a few more MiB of `expected` have been read. If that is a
 * mapped file, the caller can then drop its pages; what is needed again is read again.
 */
void comparer_on_progress(struct comparer *comparer, void (*forget)(void *context), void *context);

void comparer_feed(struct comparer *comparer, struct slice output);

/* Call it once. True if the outputs match. If not, fills `difference`, which starts zeroed. */
bool comparer_finish(struct comparer *comparer, struct difference *difference);
