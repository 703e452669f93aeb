/* The API of Piston 3.1.1. */
#pragma once

#include "http/front_end.h"

extern const struct front_end piston_front_end;
