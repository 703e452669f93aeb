/* problem.yaml, and the files in which other judges keep the time limit. */
#pragma once

#include "package/package.h"

/* -ENOTSUP for a kind of problem that cannot be judged here. */
int metadata_read(struct package *package, struct error *err);
