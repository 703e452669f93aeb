/* A request's `live`, `stdin_open` and `terminal`. */
#pragma once

#include "api/cee/request/request_reader.h"

/* Before the limits, whose defaults and ceiling it may change. */
int request_read_live(struct request_reader *reader);
/* After the input, the tests and the checker. */
int request_check_live(struct request_reader *reader);
