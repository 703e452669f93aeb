#include "api/cee/callback_form.h"

#include "api/cee/record_json.h"

static void print_record(struct buf *out, const struct job_record *record)
{
	auto_json cJSON *json = record_to_json(record);
	json_print(out, json);
}

const struct callback_form cee_callback_form = { "cee", "POST", .is_signed = true,
						 .print_body = print_record };
