/* The answer of /usage in JSON. */
#pragma once

#include "base/json.h"
#include "store/accounts/usage.h"

cJSON *usage_to_json(const struct usage *usage, bool for_operator);

/* A day's CPU time as a number of seconds. The CSV prints it too, so both show the same digits. */
cJSON *usage_cpu_seconds(const struct usage_day *day);
