/* `cee batch`: a request on each line in, its result on the same line out. */
#pragma once

#include "client/batch/options.h"

/* Returns the exit status. */
int batch_run(const struct batch_options *options);
