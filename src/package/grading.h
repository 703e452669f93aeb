/* From the groups' settings to how each is scored, and when judging stops. */
#pragma once

#include "package/package.h"

/* -ENOTSUP for a custom grader or a static validator. */
int grading_read(struct package *package, struct error *err);
