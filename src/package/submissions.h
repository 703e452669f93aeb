/* The package's own submissions, and what their folders and submissions.yaml ask of them. */
#pragma once

#include "package/package.h"

int submissions_read(struct package *package, struct error *err);

/* Whether one of the globs matches the path, or a folder above it. */
bool submissions_glob_matches(const struct strv *globs, const char *path);
