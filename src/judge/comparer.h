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

void comparer_feed(struct comparer *comparer, struct slice output);

/* Call it once. True if the outputs match. If not, fills `difference`, which starts zeroed. */
bool comparer_finish(struct comparer *comparer, struct difference *difference);
