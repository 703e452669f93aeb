#include "api/cee/routes.h"

#include "api/cee/handlers.h"
#include "api/cee/record_json.h"
#include "job/result_json.h"

static const struct route routes[] = {
	{ "POST", "/submit", ACCESS_TENANT, handle_submit },
	{ "GET", "/result/{id}", ACCESS_TENANT, handle_result },
	{ "GET", "/jobs/{id}", ACCESS_TENANT, handle_job },
	{ "DELETE", "/jobs/{id}", ACCESS_TENANT, handle_cancel },
	{ "GET", "/jobs/{id}/request", ACCESS_TENANT, handle_job_request },
	{ "PUT", "/blobs/{sha256}", ACCESS_TENANT, handle_blob_upload, .is_streamed = true },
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

static void print_result(struct buf *out, const struct job_result *result,
			 const struct strv *warnings)
{
	auto_json cJSON *json = result_to_json(result);
	warnings_add_to_json(json, warnings);
	json_print(out, json);
}

const struct front_end cee_front_end = { routes, ARRAY_SIZE(routes), print_result };
