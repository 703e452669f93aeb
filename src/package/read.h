/* Reading a whole package. */
#pragma once

#include "package/package.h"

/*
 * Reads the folder or zip at `path`, but not yet the tests' bytes. Free the package whatever the
 * outcome. -ENOTSUP if it needs something that cannot be judged here.
 */
int package_read(struct package *package, const char *path, struct error *err);
/* The same, for a package that is empty but for its `tree`. */
int package_read_tree(struct package *package, struct error *err);
