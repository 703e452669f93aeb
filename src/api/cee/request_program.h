/* The fields of a request that say how its program is built and started. */
#pragma once

#include "api/cee/request_reader.h"

/* Needs the limits, the tests and `live` to have been read. */
int request_read_program(struct request_reader *reader);
