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
/* Anything in a spec's `steps`, and a comparison's `only_lf_ends_lines`. */
#define FEATURE_STEPS "steps"
#define FEATURE_ARCHIVE "archive"
/* A test's own files, in and out; ignoring case; and choosing whose output is returned. */
#define FEATURE_TESTS "tests"
/* Content that is a blob: an input, an expected output, or a file of any kind. */
#define FEATURE_BLOBS "blobs"
/* COMPARE_KATTIS, with each test's own flags: spec_test_comparison(). */
#define FEATURE_KATTIS "kattis"
#define FEATURE_CHECKER "checker"
#define FEATURE_INTERACTOR "interactor"
/* Groups and points; and a stored problem's tests, which may be many or hidden: test_plan.h. */
#define FEATURE_SCORES "scores"
/* The script that ends the job queues its callback. */
#define FEATURE_CALLBACK "callback"
/* The verdict comes from a report of unit tests. */
#define FEATURE_REPORT "report"
/* `stdin_open` and `terminal`. The queue gives such a job only to an interactive slot. */
#define FEATURE_LIVE_INPUT "live_input"
/* With a language's id: a second language that the worker must have, for the checker. */
#define FEATURE_LANGUAGE_PREFIX "language="

/* Adds the features that this program's worker has. */
void features_supported(struct strv *out);

/* Lists in a finished spec the features that its fields call for. */
void features_note_needs(struct job_spec *spec, const struct language *language);

/*
 * -EINVAL if a decoded spec lists a feature that this program does not know, or leaves out one that
 * says where it may run. Any NAME=VALUE is known: the queue alone matches those.
 */
int features_check(const struct job_spec *spec, struct error *err);
