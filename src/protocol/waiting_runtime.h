/*
 * A waiting runtime is a language's first step, begun in a warm sandbox before the job is known:
 * its compiler if it has one, or else its interpreter. docs/sandbox.md says how it waits.
 *
 * This is what the launcher starts, and which jobs the slot may let it go on with.
 */
#pragma once

#include "job/spec.h"

/* Adds the frame that starts it. `nproc` is the backend's. */
void waiting_runtime_add_start(struct buf *out, const struct language *language,
			       const struct settings *settings, uint32_t nproc);
/* Adds the frame that makes it the next run, and tells it the job's entry or arguments. */
void waiting_runtime_add_wake(struct buf *out, const struct job_spec *spec,
			      const struct spec_test *test, const struct language *language);

/* Whether the job would start its first step in just that way. `test` is its first, or NULL. */
bool waiting_runtime_suits(const struct job_spec *spec, const struct spec_test *test,
			   const struct language *language, const struct settings *settings);
