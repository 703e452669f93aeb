/*
 * A spec as it is stored: one line of JSON, then the bytes of its contents. The line holds
 * "format", and the fields of struct job_spec that are not zero; a content is [offset, length],
 * or [digest, length] for a blob. A checker's program comes last, as a stored spec of its own whose
 * length is "checker_bytes".
 */
#pragma once

#include "job/spec.h"

#define SPEC_FORMAT 1

void spec_encode(struct buf *out, const struct job_spec *spec);

/*
 * Trusts nothing: what a front end could not have made is -EINVAL or -E2BIG, and so is a field or a
 * feature that this program does not know. The spec borrows from `stored`. Free it whatever the
 * outcome. Its limits are still to be held against the worker's own ceilings.
 */
int spec_decode(struct slice stored, struct job_spec *out, struct error *err);
