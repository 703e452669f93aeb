/* Moves a problem's content into blobs, so that a submission neither copies nor reads it. */
#pragma once

#include "api/request_rules.h"
#include "base/json.h"

/* For a body that was checked. Afterwards the store's `named` has just the blobs that it names. */
int problem_move_to_blobs(cJSON *body, const struct request_rules *rules, struct error *err);
