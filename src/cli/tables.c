/* `cee tables`: prints the tables that are compiled into the program, for tests and tools. */
#include <stdio.h>
#include <string.h>

#include "api/cee/metrics_text.h"
#include "api/cee/request/request_fields.h"
#include "api/front_ends.h"
#include "base/json.h"
#include "cli/commands.h"
#include "client/console.h"
#include "http/errors.h"
#include "job/verdict.h"
#include "store/scripts.h"

const char cli_tables_help[] =
	"Usage: cee tables routes          the API's routes: method, path and access\n"
	"       cee tables apis            the other APIs: name, base paths and routes\n"
	"       cee tables request-fields  those of a request, test, checker, group and problem\n"
	"       cee tables errors          the API's errors: status and code\n"
	"       cee tables verdicts        a job's verdicts: name, status and outcome\n"
	"       cee tables metrics         the metrics: name, type, help and labels\n"
	"       cee tables scripts         the names of the Redis scripts, one a line\n"
	"       cee tables script NAME     one script's Lua, exactly as it is sent to Redis\n"
	"\n"
	"All but the last two print JSON.\n";

/* `names` ends with a NULL. */
static void add_names(cJSON *object, const char *key, const char *const *names)
{
	cJSON *array = cJSON_AddArrayToObject(object, key);
	for (; *names; names++)
		cJSON_AddItemToArray(array, cJSON_CreateString(*names));
}

static cJSON *routes_of(const struct front_end *front_end)
{
	static const char *const access_names[] = {
		[ACCESS_OPERATOR] = "operator",
		[ACCESS_TENANT] = "tenant",
		[ACCESS_PUBLIC] = "public",
	};
	cJSON *table = cJSON_CreateArray();
	for (size_t i = 0; i < front_end->route_count; i++) {
		const struct route *route = &front_end->routes[i];
		cJSON *row = json_append_object(table);
		json_add_text(row, "method", route->method);
		json_add_text(row, "path", route->path);
		json_add_text(row, "access", access_names[route->access]);
	}
	return table;
}

static cJSON *route_table(void)
{
	return routes_of(front_ends[0]);
}

static cJSON *api_table(void)
{
	cJSON *table = cJSON_CreateArray();
	for (const struct front_end *const *other = front_ends + 1; *other; other++) {
		cJSON *row = json_append_object(table);
		json_add_text(row, "name", (*other)->name);
		add_names(row, "base_paths", (*other)->base_paths);
		cJSON_AddItemToObject(row, "routes", routes_of(*other));
	}
	return table;
}

static cJSON *request_field_table(void)
{
	cJSON *table = cJSON_CreateObject();
	add_names(table, "request", request_fields);
	add_names(table, "test", request_test_fields);
	add_names(table, "checker", request_checker_fields);
	add_names(table, "group", request_group_fields);
	add_names(table, "problem", problem_fields);
	return table;
}

static cJSON *error_table(void)
{
	cJSON *table = cJSON_CreateArray();
	for (enum api_error error = 0; error < api_error_count; error++) {
		cJSON *row = json_append_object(table);
		json_add_int(row, "status", api_error_status(error));
		json_add_text(row, "code", api_error_code(error));
	}
	return table;
}

static cJSON *verdict_table(void)
{
	cJSON *table = cJSON_CreateArray();
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++) {
		cJSON *row = json_append_object(table);
		json_add_text(row, "name", verdict_name(verdict));
		json_add_text(row, "status", verdict_status(verdict));
		json_add_text(row, "outcome", verdict_outcome(verdict));
	}
	return table;
}

static cJSON *metric_table(void)
{
	cJSON *table = cJSON_CreateArray();
	for (size_t i = 0; i < metric_definition_count; i++) {
		const struct metric_definition *metric = &metric_definitions[i];
		cJSON *row = json_append_object(table);
		json_add_text(row, "name", metric->name);
		json_add_text(row, "type", metric->type);
		json_add_text(row, "help", metric->help);
		add_names(row, "labels", metric->labels);
	}
	return table;
}

static const struct json_table {
	const char *name;
	cJSON *(*build)(void);
} json_tables[] = {
	{ "routes", route_table },   { "request-fields", request_field_table },
	{ "errors", error_table },   { "verdicts", verdict_table },
	{ "metrics", metric_table }, { "apis", api_table },
};

/* Returns the exit status. */
static int finish_output(void)
{
	struct error err;
	return console_flush(&err) < 0 ? report_failure("%s", err.message) : 0;
}

static int print_json_table(const struct json_table *table)
{
	auto_json cJSON *json = table->build();
	console_print_json(json);
	return finish_output();
}

static int print_script_names(void)
{
	for (size_t i = 0; store_scripts[i]; i++)
		puts(store_scripts[i]->name);
	return finish_output();
}

static int print_script(const char *name)
{
	for (size_t i = 0; store_scripts[i]; i++) {
		if (strcmp(store_scripts[i]->name, name) != 0)
			continue;
		auto_buf struct buf source = { 0 };
		script_source(store_scripts[i], &source);
		fputs(buf_text(&source), stdout);
		return finish_output();
	}
	return report_bad_usage("there is no script \"%s\"; `cee tables scripts` lists them", name);
}

int cli_tables(int argc, char **argv, UNUSED const struct settings *settings)
{
	if (argc < 2)
		return report_bad_usage("tables needs the name of a table");
	const char *name = argv[1];
	if (strcmp(name, "script") == 0)
		return argc == 3 ? print_script(argv[2])
				 : report_bad_usage("tables script takes one script's name");
	if (argc > 2)
		return report_bad_usage("tables %s does not take \"%s\"", name, argv[2]);
	if (strcmp(name, "scripts") == 0)
		return print_script_names();
	for (size_t i = 0; i < ARRAY_SIZE(json_tables); i++)
		if (strcmp(name, json_tables[i].name) == 0)
			return print_json_table(&json_tables[i]);
	return report_bad_usage("there is no table \"%s\"", name);
}
