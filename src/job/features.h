/*
 * Features keep a cluster of mixed versions honest. A spec lists those that it needs, a worker
 * announces those that it has, and the queue gives a job only to a worker that has them all. The
 * first release's workers announce none.
 *
 * When a spec gains a field that an earlier worker would ignore, add a feature here.
 */
#pragma once

#include "job/spec.h"

/*
 * The worker runs the job from its spec. The first release's workers read the request as it was
 * sent instead, so a job needs this unless they would take its request to mean the same.
 */
#define FEATURE_SPEC "spec"
/* Limits above the language's defaults or on one test, and those besides wall time and memory. */
#define FEATURE_LIMITS "limits"
/* Control of the build and the run: the entry, arguments, commands, environment and streams. */
#define FEATURE_PROGRAM "program"
#define FEATURE_ARCHIVE "archive"
/* A test's own files, in and out; ignoring case; and choosing whose output is returned. */
#define FEATURE_TESTS "tests"

/* Adds the features that this program's worker has. */
void features_supported(struct strv *out);

/* Lists in a finished spec the features that its fields call for. */
void features_note_needs(struct job_spec *spec, const struct language *language);
