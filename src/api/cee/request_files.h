/* The `code` and `files` of a request, for request.c alone. */
#pragma once

#include "api/cee/request.h"
#include "base/json.h"

/* Fills the request's files; its language is already set. */
int request_read_files(const cJSON *body, struct job_request *request, struct error *err);
