/* A request's tests, and how they are judged. */
#pragma once

#include "api/cee/request/request_reader.h"

/* Needs the job's own limits and input to have been read, since a test starts from those. */
int request_read_tests(struct request_reader *reader);
