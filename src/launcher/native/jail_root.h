/* The file system of a native sandbox. */
#pragma once

#include "launcher/native/jail_plan.h"

/* In the new process: builds the job's view of the file system, and pivots into it. */
void jail_enter_root(const struct jail *jail);
