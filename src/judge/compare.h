/* Judging a program's output against what was expected. */
#pragma once

#include "job/comparison.h"

/* True if they match. If not, fills `difference`, which starts zeroed. */
bool compare_output(enum compare_mode mode, double tolerance, struct slice expected,
		    struct slice actual, struct difference *difference);
