/* A request's `checker`: a program of its own, with a protocol. */
#pragma once

#include "api/cee/request/request_reader.h"

/* Comes after the tests, which an interactor must outlast. */
int request_read_checker(struct request_reader *reader);
