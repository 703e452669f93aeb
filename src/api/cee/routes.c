#include "api/cee/routes.h"

#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "job/result/result_json.h"

static const struct route routes[] = {
	{ "POST", "/submit", ACCESS_TENANT, handle_submit },
	{ "POST", "/submit/batch", ACCESS_TENANT, handle_submit_batch },
	{ "GET", "/result/{id}", ACCESS_TENANT, handle_result },
	{ "GET", "/jobs", ACCESS_TENANT, handle_jobs },
	{ "GET", "/jobs/{id}", ACCESS_TENANT, handle_job },
	{ "DELETE", "/jobs/{id}", ACCESS_TENANT, handle_cancel },
	{ "GET", "/jobs/{id}/request", ACCESS_TENANT, handle_job_request },
	{ "POST", "/jobs/{id}/stdin", ACCESS_TENANT, handle_job_input, .takes_raw_bytes = true },
	{ "PUT", "/blobs/{sha256}", ACCESS_TENANT, handle_blob_upload, .is_streamed = true,
	  .takes_raw_bytes = true },
	{ "GET", "/blobs/{sha256}", ACCESS_TENANT, handle_blob, .is_streamed = true },
	{ "DELETE", "/blobs/{sha256}", ACCESS_TENANT, handle_blob_delete, .is_streamed = true },
	{ "PUT", "/problems/{name}", ACCESS_TENANT, handle_problem_put },
	{ "GET", "/problems", ACCESS_TENANT, handle_problem_list },
	{ "GET", "/problems/{name}", ACCESS_TENANT, handle_problem },
	{ "DELETE", "/problems/{name}", ACCESS_TENANT, handle_problem_delete },
	{ "GET", "/dashboard/jobs", ACCESS_TENANT, handle_job_list },
	{ "GET", "/dashboard/stats", ACCESS_TENANT, handle_stats },
	{ "GET", "/dashboard/dead-letters", ACCESS_OPERATOR, handle_dead_letters },
	{ "GET", "/languages", ACCESS_TENANT, handle_languages },
	{ "GET", "/usage", ACCESS_TENANT, handle_usage },
	{ "GET", "/metrics", ACCESS_OPERATOR, handle_metrics },
	{ "GET", "/health", ACCESS_PUBLIC, handle_health },
	{ "GET", "/ready", ACCESS_PUBLIC, handle_ready },
	{ "GET", "/openapi.json", ACCESS_PUBLIC, handle_openapi },
};

static void answer_error(struct answer *out, enum api_error error, const char *message,
			 UNUSED struct slice context)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "error", message);
	json_add_text(json, "code", api_error_code(error));
	answer_set_json(out, out->status, json);
}

/* The context is the body of the 202 that the request would have got without ?wait=true. */
static void answer_waiter(struct answer *out, const struct waiter *waiter)
{
	if (!waiter->record) {
		*out = (struct answer){ 202, JSON_TYPE };
		buf_add_slice(&out->content, waiter->context);
		return;
	}
	auto_json cJSON *json = result_to_json(waiter->record->result);
	warnings_add_to_json(json, &waiter->record->warnings);
	answer_set_json(out, 200, json);
}

const struct front_end cee_front_end = {
	.name = RECORD_DEFAULT_API,
	.base_paths = (const char *const[]){ "", NULL },
	.routes = routes,
	.route_count = ARRAY_SIZE(routes),
	.answer_error = answer_error,
	.answer_waiter = answer_waiter,
};
