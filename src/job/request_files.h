/* The `code` and `files` of a request, for request.c alone. */
#pragma once

#include "base/json.h"
#include "job/request.h"

/* Fills the request's files; its language is already set. */
int request_read_files(const cJSON *body, struct job_request *request, struct error *err);
