/* The routes that list languages and statuses. */
#include "api/judge0/handlers.h"
#include "api/judge0/language.h"
#include "api/judge0/status.h"
#include "config/command.h"

static void reply_languages(struct exchange *exchange, bool tells_archived)
{
	auto_judge0_languages struct judge0_languages languages = { &exchange->served->table };
	if (!runnable_load(exchange, &languages.announced))
		return;
	size_t count;
	auto_free struct judge0_language *list = judge0_languages_list(&languages, &count);
	auto_json cJSON *json = cJSON_CreateArray();
	for (size_t i = 0; i < count; i++) {
		cJSON *item = judge0_language_to_json(&list[i]);
		if (tells_archived)
			cJSON_AddFalseToObject(item, "is_archived");
		cJSON_AddItemToArray(json, item);
	}
	exchange_reply_json(exchange, json);
}

void judge0_handle_languages(struct exchange *exchange)
{
	reply_languages(exchange, false);
}

void judge0_handle_all_languages(struct exchange *exchange)
{
	reply_languages(exchange, true);
}

/* With the file's name, and %s where the compiler's options go. */
static cJSON *command_to_json(const char *command, const char *file)
{
	if (!*command)
		return cJSON_CreateNull();
	auto_free char *named = command_replace(command, PLACEHOLDER_ENTRY, file);
	auto_free char *marked = command_replace(named, PLACEHOLDER_COMPILE_ARGS, "%s");
	auto_free char *shown = command_replace(marked, PLACEHOLDER_INTERPRETER_ARGS, "");
	return json_text(slice_trim(slice_of(shown)));
}

void judge0_handle_language(struct exchange *exchange)
{
	auto_judge0_languages struct judge0_languages languages = { &exchange->served->table };
	if (!runnable_load(exchange, &languages.announced))
		return;
	int64_t id;
	struct judge0_language language;
	if (slice_to_int(exchange->path_value, 0, INT64_MAX, &id) < 0 ||
	    !judge0_language_find(&languages, id, &language)) {
		exchange_fail(exchange, API_NOT_FOUND, "there is no language with this id");
		return;
	}
	auto_json cJSON *json = judge0_language_to_json(&language);
	cJSON_AddFalseToObject(json, "is_archived");
	cJSON_AddItemToObject(json, "source_file",
			      language.file ? json_text(slice_of(language.file))
					    : cJSON_CreateNull());
	cJSON_AddItemToObject(json, "compile_cmd",
			      command_to_json(language.compile_command, language.file));
	cJSON_AddItemToObject(json, "run_cmd",
			      command_to_json(language.run_command, language.file));
	exchange_reply_json(exchange, json);
}

void judge0_handle_statuses(struct exchange *exchange)
{
	auto_json cJSON *json = cJSON_CreateArray();
	for (enum judge0_status status = JUDGE0_IN_QUEUE; status <= JUDGE0_EXEC_FORMAT_ERROR;
	     status++)
		cJSON_AddItemToArray(json, judge0_status_to_json(status));
	exchange_reply_json(exchange, json);
}
