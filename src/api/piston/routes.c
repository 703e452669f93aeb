#include "api/piston/routes.h"

#include "api/admission.h"
#include "api/piston/answer.h"
#include "api/piston/request.h"
#include "http/handover.h"

static void handle_root(struct exchange *exchange)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_text(json, "message", "Piston v3.1.1");
	exchange_reply_json(exchange, json);
}

static void reply_with_list(struct exchange *exchange,
			    cJSON *(*list)(const struct piston_catalogue *))
{
	auto_announced_languages struct announced_languages announced = { 0 };
	if (!runnable_load(exchange, &announced))
		return;
	auto_json cJSON *json =
		list(&(struct piston_catalogue){ &exchange->served->table, &announced });
	exchange_reply_json(exchange, json);
}

static void handle_runtimes(struct exchange *exchange)
{
	reply_with_list(exchange, piston_list_runtimes);
}

static void handle_packages(struct exchange *exchange)
{
	reply_with_list(exchange, piston_list_packages);
}

static void handle_execute(struct exchange *exchange)
{
	auto_announced_languages struct announced_languages announced = { 0 };
	if (!runnable_load(exchange, &announced))
		return;
	const struct piston_catalogue catalogue = { &exchange->served->table, &announced };
	const struct request_rules rules = rules_for_caller(exchange);
	auto_spec struct job_spec spec = { 0 };
	struct piston_runtime runtime;
	struct error err;
	if (piston_request_to_spec(exchange->body, &rules, &catalogue, &spec, &runtime, &err) < 0) {
		exchange_fail(exchange, API_BAD_REQUEST, "%s", err.message);
		return;
	}
	char id[JOB_ID_SIZE];
	if (!submit_job(exchange, &spec, exchange->body, id))
		return;
	piston_print_context(&exchange->context, &runtime);
	handover_wait(exchange, id, false);
}

static void refuse_package_change(struct exchange *exchange)
{
	exchange_fail(
		exchange, API_FORBIDDEN,
		"this server does not install or remove packages over HTTP; its operator adds "
		"a language with `cee images build`");
}

static void refuse_websocket(struct exchange *exchange)
{
	exchange_fail(
		exchange, API_BAD_REQUEST,
		"this server does not offer the WebSocket; send the job to POST execute, with "
		"all its input in stdin");
}

static const struct route routes[] = {
	{ "GET", "", ACCESS_PUBLIC, handle_root },
	{ "GET", "/runtimes", ACCESS_TENANT, handle_runtimes },
	{ "POST", "/execute", ACCESS_TENANT, handle_execute },
	{ "GET", "/packages", ACCESS_TENANT, handle_packages },
	{ "POST", "/packages", ACCESS_TENANT, refuse_package_change },
	{ "DELETE", "/packages", ACCESS_TENANT, refuse_package_change },
	{ "GET", "/connect", ACCESS_PUBLIC, refuse_websocket },
};

const struct front_end piston_front_end = {
	.name = "piston",
	.base_paths = (const char *const[]){ "/api/v2/piston", "/api/v2", NULL },
	.routes = routes,
	.route_count = ARRAY_SIZE(routes),
	.has_table = true,
	.key_places = (const struct key_place[]){ { .header = "HTTP_AUTHORIZATION" }, { 0 } },
	.answer_error = piston_answer_error,
	.answer_waiter = piston_answer_waiter,
	.waits_to_the_end = true,
};
