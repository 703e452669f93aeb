/* Reads which ports an nginx configuration listens on. */
#pragma once

#include "base/slice.h"

/*
 * Whether the output of `nginx -T` has a listen directive for `port`, at any address, outside the
 * file `except` (NULL for none).
 */
bool nginx_listens_on(struct slice dump, int64_t port, const char *except);
