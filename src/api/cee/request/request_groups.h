/* A request's `groups`. */
#pragma once

#include "api/cee/request/request_reader.h"

/* Comes after the tests, and checks the groups that they name too. */
int request_read_groups(struct request_reader *reader);
