/* Submitting the lines that the server does not have yet. */
#pragma once

#include "client/batch/session.h"

#define SEND_MAX_JOBS 250
/* Of one submission, unless its first request alone is larger. */
#define SEND_MAX_BYTES MIB

/* Whether there is a line to send, and the server has fewer of our jobs than it should. */
bool send_is_wanted(const struct session *session);
/* Makes one submission. */
int send_lines(struct session *session, struct error *err);
