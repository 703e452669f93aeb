/* Judge0's API, CE and Extra CE: see docs/migrating.md. */
#pragma once

#include "http/front_end.h"

extern const struct front_end judge0_front_end;
