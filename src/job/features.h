/*
 * Features keep a cluster of mixed versions honest. A spec lists those that it needs, a worker
 * announces those that it has, and the queue gives a job only to a worker that has them all. The
 * first release's workers announce none.
 *
 * When a spec gains a field that an earlier worker would ignore, add a feature here.
 */
#pragma once

#include "base/strv.h"

/*
 * The worker runs the job from its spec. The first release's workers read the request as it was
 * sent instead, so a job needs this unless they would take its request to mean the same.
 */
#define FEATURE_SPEC "spec"

/* Adds the features that this program's worker has. */
void features_supported(struct strv *out);
