/* The routes that describe the service itself. */
#include "api/admission.h"
#include "api/cee/handlers.h"
#include "api/cee/metrics_text.h"
#include "base/embed.h"
#include "store/queue/disk.h"
#include "store/queue/workers.h"

EMBED(openapi_json, "openapi.json");

/* `announced` is NULL for a language that no worker has announced. */
static cJSON *describe_language(const struct language *language, const struct request_rules *rules,
				const struct announced_language *announced)
{
	cJSON *entry = cJSON_CreateObject();
	json_add_text(entry, "id", language->id);
	json_add_text(entry, "name", language->name);
	json_add_text(entry, "family", language->family);
	json_add_text(entry, "version", announced ? announced->version : "");
	json_add_strings(entry, "aliases", &language->aliases);
	json_add_strings(entry, "extensions", &language->extensions);
	json_add_text(entry, "filename", language->filename);
	request_describe_limits(rules, language, entry);
	cJSON_AddBoolToObject(entry, "available", announced && announced->available);
	return entry;
}

void handle_languages(struct exchange *exchange)
{
	struct error err;
	auto_announced_languages struct announced_languages announced = { 0 };
	if (store_get_languages(exchange->api->store, &announced, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	const struct languages *languages = exchange->api->languages;
	struct request_rules rules = rules_for_caller(exchange);
	auto_json cJSON *list = cJSON_CreateArray();
	for (size_t i = 0; i < languages->count; i++) {
		const struct language *language = &languages->items[i];
		cJSON_AddItemToArray(list, describe_language(language, &rules,
							     announced_languages_find(
								     &announced, language->id)));
	}
	exchange_reply_json(exchange, list);
}

void handle_metrics(struct exchange *exchange)
{
	struct error err;
	auto_metrics struct metrics metrics = { 0 };
	if (store_get_metrics(exchange->api->store, &metrics, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	metrics_print_text(&exchange->content, &metrics);
	exchange_reply(exchange, 200, "text/plain; version=0.0.4; charset=utf-8");
}

void handle_health(struct exchange *exchange)
{
	exchange_reply_text(exchange, "OK");
}

void handle_ready(struct exchange *exchange)
{
	struct error err;
	int r = store_check_ready(exchange->api->store, &err);
	if (r == 0)
		r = store_check_disk(exchange->api->store, &err);
	if (r == -ESRCH || r == -EDQUOT)
		exchange_fail(exchange, API_NOT_READY, "%s", err.message);
	else if (r < 0)
		exchange_fail_away(exchange, API_NOT_READY, &err);
	else
		handle_health(exchange);
}

void handle_openapi(struct exchange *exchange)
{
	buf_add_slice(&exchange->content, openapi_json());
	exchange_reply(exchange, 200, JSON_TYPE);
}
