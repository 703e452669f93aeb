/* Asking the server about the jobs that it has, and taking in their results. */
#pragma once

#include "client/batch/session.h"

/* Looks once at every job that is not known to have ended, and sets the time of the next look. */
int collect_results(struct session *session, struct error *err);
