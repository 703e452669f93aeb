/* Everything outside the work folder in which one run could leave something for the next. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

int scratch_clear(bool spare_tmp, struct error *err);
