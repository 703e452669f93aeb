/* The fields of a request that say how its program is built and started. */
#pragma once

#include "api/cee/request/request_reader.h"

/* The commands, their arguments, `compile_only` and `env`. */
int request_read_build(struct request_reader *reader);
int request_read_env(const cJSON *body, struct strv *env, struct error *err);
/* Comes after the limits, the tests and the checker, on which the default buffering depends. */
int request_read_streams(struct request_reader *reader);
