/* Records as cee's own API shows them. */
#pragma once

#include "base/json.h"
#include "job/result/record.h"

cJSON *record_to_json(const struct job_record *record);
cJSON *record_list_to_json(const struct record_list *list);

/* Adds "warnings", unless the list is empty or NULL. */
void warnings_add_to_json(cJSON *object, const struct strv *warnings);
