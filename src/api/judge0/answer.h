/* A job as Judge0 shows a submission. */
#pragma once

#include "api/judge0/fields.h"
#include "base/json.h"
#include "job/callback.h"
#include "job/result/record.h"

/* `request` is the job's stored one. If it is empty, the fields that come from it are null. */
cJSON *judge0_submission_to_json(const struct job_record *record, struct slice request,
				 struct judge0_view view);
/* {"token"} */
cJSON *judge0_token_to_json(const char *job_id);

extern const struct callback_form judge0_callback_form;
