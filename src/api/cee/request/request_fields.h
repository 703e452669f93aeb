/* Which fields a request may have, today and in the first release. */
#pragma once

#include "base/json.h"

/* The names of a request's fields, and of a test's. Each list ends with NULL. */
extern const char *const request_fields[];
extern const char *const request_test_fields[];
extern const char *const request_checker_fields[];
extern const char *const request_group_fields[];
extern const char *const problem_fields[];
/* Those of a problem that have a member for each language. */
extern const char *const problem_language_fields[];
/* A request that names a problem may have none of these two lists. The problem gives the first. */
extern const char *const judging_fields[];
extern const char *const one_test_fields[];

/* Whether `name` is in such a list. */
bool name_is_listed(const char *name, const char *const names[]);

/* Removes the fields that were added after the first release. Returns whether any was set. */
bool request_remove_later_fields(cJSON *body);
