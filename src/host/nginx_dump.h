/* Reads an nginx configuration, as `nginx -T` prints it. */
#pragma once

#include "base/slice.h"

/*
 * Whether it has a listen directive for `port`, at any address, outside the
 * file `except` (NULL for none).
 */
bool nginx_listens_on(struct slice dump, int64_t port, const char *except);

/* The group that its directive `user` gives nginx's workers. Empty if it has none. */
struct slice nginx_worker_group(struct slice dump);
