/* `cee doctor`: checks this host, from the settings to a finished job. */
#pragma once

#include "config/settings.h"

/* Prints a line for each finding. Returns the exit status: 1 if any is a fault. */
int doctor_run(const struct settings *settings);
