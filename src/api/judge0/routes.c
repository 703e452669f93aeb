#include "api/judge0/routes.h"

#include "api/judge0/handlers.h"

static const struct route routes[] = {
	{ "POST", "/submissions", ACCESS_TENANT, judge0_handle_submit },
	{ "GET", "/submissions", ACCESS_OPERATOR, judge0_handle_page },
	{ "POST", "/submissions/batch", ACCESS_TENANT, judge0_handle_submit_batch },
	{ "GET", "/submissions/batch", ACCESS_TENANT, judge0_handle_batch },
	{ "GET", "/submissions/{id}", ACCESS_TENANT, judge0_handle_submission },
	{ "DELETE", "/submissions/{token}", ACCESS_OPERATOR, judge0_handle_delete },
	{ "GET", "/languages", ACCESS_TENANT, judge0_handle_languages },
	{ "GET", "/languages/all", ACCESS_TENANT, judge0_handle_all_languages },
	{ "GET", "/languages/{number}", ACCESS_TENANT, judge0_handle_language },
	{ "GET", "/statuses", ACCESS_TENANT, judge0_handle_statuses },
	{ "GET", "/about", ACCESS_TENANT, judge0_handle_about },
	{ "GET", "/version", ACCESS_TENANT, judge0_handle_version },
	{ "GET", "/config_info", ACCESS_TENANT, judge0_handle_config },
	{ "GET", "/workers", ACCESS_TENANT, judge0_handle_workers },
	{ "GET", "/system_info", ACCESS_TENANT, judge0_handle_system },
	{ "GET", "/statistics", ACCESS_TENANT, judge0_handle_statistics },
	{ "GET", "/isolate", ACCESS_TENANT, judge0_handle_isolate },
	{ "GET", "/license", ACCESS_TENANT, judge0_handle_license },
	{ "POST", "/authenticate", ACCESS_TENANT, judge0_handle_nothing },
	{ "POST", "/authorize", ACCESS_OPERATOR, judge0_handle_nothing },
	{ "GET", "", ACCESS_PUBLIC, judge0_handle_nothing },
};

static const char *const base_paths[] = { "/judge0", JUDGE0_EXTRA_BASE_PATH, NULL };

static const struct key_place key_places[] = {
	{ "HTTP_X_AUTH_TOKEN", "X-Auth-Token" },
	{ .header = "HTTP_X_RAPIDAPI_KEY" },
	{ .header = "HTTP_X_APIHUB_KEY" },
	{ 0 },
};

static const struct key_place operator_key_places[] = {
	{ "HTTP_X_AUTH_USER", "X-Auth-User" },
	{ 0 },
};

const struct front_end judge0_front_end = {
	.name = JUDGE0_API,
	.base_paths = base_paths,
	.routes = routes,
	.route_count = ARRAY_SIZE(routes),
	.has_table = true,
	.key_places = key_places,
	.operator_key_places = operator_key_places,
	.admits_any_origin = true,
	.admits_any_header = true,
	.answer_error = judge0_answer_error,
	.answer_waiter = judge0_answer_waiter,
	.waits_to_the_end = true,
};
