/* The routes that describe the service itself. */
#include "api/cee/handlers.h"
#include "base/embed.h"
#include "store/queue/metrics.h"
#include "store/queue/workers.h"

EMBED(openapi_json, "openapi.json");

#define TEXT_TYPE "text/plain; charset=utf-8"

static void add_strings(cJSON *object, const char *name, const struct strv *list)
{
	cJSON *array = cJSON_AddArrayToObject(object, name);
	for (size_t i = 0; i < list->count; i++)
		cJSON_AddItemToArray(array, json_text(slice_of(list->items[i])));
}

static cJSON *describe_language(const struct language *language, const cJSON *announced)
{
	cJSON *entry = cJSON_CreateObject();
	json_add_text(entry, "id", language->id);
	json_add_text(entry, "name", language->name);
	json_add_text(entry, "version", json_get_text(announced, "version", ""));
	add_strings(entry, "aliases", &language->aliases);
	add_strings(entry, "extensions", &language->extensions);
	json_add_text(entry, "filename", language->filename);
	json_add_int(entry, "timeout_ms", language->timeout_ms);
	json_add_int(entry, "memory_mb", language->memory_mb);
	cJSON_AddBoolToObject(entry, "available", json_get_bool(announced, "available"));
	return entry;
}

void handle_languages(struct exchange *exchange)
{
	struct error err;
	auto_json cJSON *announced = NULL;
	if (store_get_languages(exchange->api->store, &announced, &err) < 0) {
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
		return;
	}
	const struct languages *languages = exchange->api->languages;
	auto_json cJSON *list = cJSON_CreateArray();
	for (size_t i = 0; i < languages->count; i++) {
		const struct language *language = &languages->items[i];
		cJSON_AddItemToArray(
			list, describe_language(language, json_get(announced, language->id)));
	}
	exchange_reply_json(exchange, list);
}

void handle_metrics(struct exchange *exchange)
{
	struct error err;
	if (store_print_metrics(exchange->api->store, &exchange->content, &err) < 0)
		exchange_fail_away(exchange, API_STORE_UNAVAILABLE, &err);
	else
		exchange_reply(exchange, 200, "text/plain; version=0.0.4; charset=utf-8");
}

void handle_health(struct exchange *exchange)
{
	buf_add_text(&exchange->content, "OK");
	exchange_reply(exchange, 200, TEXT_TYPE);
}

void handle_ready(struct exchange *exchange)
{
	struct error err;
	int r = store_check_ready(exchange->api->store, &err);
	if (r == -ESRCH)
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
