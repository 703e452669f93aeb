/* A request's `code` and `files`. */
#pragma once

#include "api/cee/request_reader.h"

int request_read_files(struct request_reader *reader);
