/*
 * Allocation that cannot fail. Sizes are capped before they get here, so running out of memory
 * ends the process, and its master starts another.
 */
#pragma once

#include <stddef.h>

#include "base/cleanup.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Zeroed memory for `count` items. */
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *items, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
