/* Everything outside the work folder in which one run could leave something for the next. */
#pragma once

#include "base/error.h"

int scratch_clear(struct error *err);
