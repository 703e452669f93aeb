/* cee's own API, which docs/api.md describes. */
#pragma once

#include "http/front_end.h"

extern const struct front_end cee_front_end;
