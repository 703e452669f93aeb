/* The REST API of Jobe, the engine behind Moodle's CodeRunner. */
#pragma once

#include "http/front_end.h"

extern const struct front_end jobe_front_end;
