/* Paths that must stay inside a job's work folder. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define RELATIVE_PATH_MAX_BYTES 255

/*
 * Checks an untrusted path, and adds it to `out` without its empty and "." components. It must be
 * UTF-8, relative and the name of a file, with no "..", backslash or control character.
 * -E2BIG if it is too long, else -EINVAL.
 */
int relative_path_clean(struct slice path, struct buf *out, struct error *err);
