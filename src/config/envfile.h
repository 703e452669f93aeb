/* A file of NAME=value lines, as people write them for a shell, systemd or a .env loader. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/*
 * Adds "NAME=value" for each assignment. Takes a byte-order mark, CRLF, `export`, spaces around
 * the sign, quotes and comments. Nothing is expanded. A fault names its line and column.
 */
int envfile_parse(struct slice text, struct strv *out, struct error *err);

/* The value of `name` in such a list, or NULL. */
const char *envfile_get(const struct strv *assignments, const char *name);
