/* Finding a package's tests and groups, and the arguments that each test inherits. */
#pragma once

#include "package/package.h"

int test_data_read(struct package *package, struct error *err);
