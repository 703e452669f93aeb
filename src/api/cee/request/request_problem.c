#include "api/cee/request/request_problem.h"

#include <string.h>

#include "api/cee/request/request_fields.h"
#include "base/alloc.h"
#include "base/utf8.h"

static const char *const forbidden_names[] = { "commands", "arguments", "env", "output_files",
					       NULL };
/* The request's fields that each of those stands for. */
static const char *const forbidden_fields[][4] = {
	{ "compile_command", "run_command" },
	{ "args", "compile_args", "interpreter_args" },
	{ "env" },
	{ "output_files" },
};

int problem_decode(struct slice stored, cJSON **out, struct error *err)
{
	auto_json cJSON *json = NULL;
	if (json_parse_large(stored, &json, err) < 0)
		return error_wrap(err, EPROTO, "a stored problem is damaged");
	if (json_get_int(json, "format", 0) != PROBLEM_FORMAT ||
	    !cJSON_IsObject(json_get(json, "problem")))
		return error_set(err, EPROTO,
				 "a stored problem has a format that this version lacks");
	*out = cJSON_DetachItemFromObjectCaseSensitive(json, "problem");
	return 0;
}

/* Typed clients send 0, "", false or [] for a field that they leave unset. */
static bool is_set(const cJSON *value)
{
	if (cJSON_IsString(value))
		return *value->valuestring;
	if (cJSON_IsNumber(value))
		return value->valuedouble != 0;
	return value && (value->child || cJSON_IsTrue(value));
}

static int refuse_forbidden(const cJSON *body, const cJSON *problem, struct error *err)
{
	const cJSON *forbid = json_get(problem, "forbid");
	int r = field_array(forbid, "forbid", ARRAY_SIZE(forbidden_fields), err);
	for (const cJSON *item = forbid ? forbid->child : NULL; item && r == 0; item = item->next) {
		int kind = field_choice(item, "forbid", forbidden_names, err);
		if (kind < 0)
			return kind;
		for (const char *const *name = forbidden_fields[kind]; *name; name++)
			if (is_set(json_get(body, *name)))
				return error_set(err, EINVAL, "the problem forbids %s", *name);
	}
	return r;
}

int problem_check_forbid(const cJSON *problem, struct error *err)
{
	return refuse_forbidden(NULL, problem, err);
}

static int refuse_judging(const cJSON *body, struct error *err)
{
	const cJSON *member = body->child;
	while (member && !(is_set(member) && (name_is_listed(member->string, judging_fields) ||
					      name_is_listed(member->string, one_test_fields))))
		member = member->next;
	return member ? error_set(
				err, EINVAL,
				"%s cannot stand beside problem, which has the tests and says how "
				"they are judged",
				member->string)
		      : 0;
}

static bool is_language(const struct request_reader *reader, const char *name)
{
	return languages_find(reader->rules->languages, slice_of(name)) == reader->language;
}

static int refuse_language(const struct request_reader *reader, const cJSON *problem)
{
	auto_strv struct strv allowed = { 0 };
	int r = field_list(json_get(problem, "languages"), "languages", LANGUAGES_MAX, &allowed,
			   reader->err);
	for (size_t i = 0; i < allowed.count; i++)
		if (is_language(reader, allowed.items[i]))
			return r;
	if (r < 0 || !allowed.count)
		return r;
	auto_free char *list = strv_join(&allowed, ", ");
	return error_set(reader->err, EINVAL, "language is %s, and the problem allows only %s",
			 reader->language->id, list);
}

/* Takes `value`, which may be NULL. */
static void replace(cJSON *object, const char *name, cJSON *value)
{
	cJSON_DeleteItemFromObjectCaseSensitive(object, name);
	if (value)
		cJSON_AddItemToObject(object, name, value);
}

/* The problem's items come last, and its members take the place of any with their name. */
static void extend(cJSON *body, const char *name, const cJSON *added)
{
	cJSON *own = json_get(body, name);
	if (!own || !(cJSON_IsArray(added) || cJSON_IsObject(added))) {
		replace(body, name, cJSON_Duplicate(added, true));
		return;
	}
	/* A field of the wrong type is left for its reader to refuse. */
	for (const cJSON *item = added->child; item && own->type == added->type;
	     item = item->next) {
		if (cJSON_IsObject(own))
			replace(own, item->string, cJSON_Duplicate(item, true));
		else
			cJSON_AddItemToArray(own, cJSON_Duplicate(item, true));
	}
}

static const cJSON *for_language(const struct request_reader *reader, const cJSON *by_language,
				 const char *key)
{
	for (const cJSON *item = by_language ? by_language->child : NULL; item; item = item->next)
		if (!cJSON_IsNull(item) &&
		    (key ? strcmp(item->string, key) == 0 : is_language(reader, item->string)))
			return item;
	return json_get(by_language, PROBLEM_OTHER_LANGUAGES);
}

void request_add_language_fields(struct request_reader *reader, cJSON *body, const cJSON *problem,
				 const char *key)
{
	for (const char *const *name = problem_language_fields; *name; name++) {
		const cJSON *value = for_language(reader, json_get(problem, *name), key);
		if (!value)
			continue;
		if (strcmp(*name, "files") == 0) {
			reader->problem_files = value;
		} else if (strcmp(*name, "entry") == 0) {
			reader->problem_entry = value;
		} else {
			if (cJSON_IsString(value) && is_set(json_get(body, *name)))
				reader_warn(reader, "%s was ignored: the problem has its own",
					    *name);
			extend(body, *name, value);
		}
	}
	if (json_get(problem, "env"))
		extend(body, "env", json_get(problem, "env"));
}

static int merge_return_output(struct request_reader *reader, cJSON *body, const cJSON *problem)
{
	enum return_output fixed = RETURN_ALL, asked = RETURN_ALL;
	const cJSON *given = json_get(body, "return_output");
	int r = reader_return_output(reader, json_get(problem, "return_output"), &fixed);
	if (r == 0)
		r = reader_return_output(reader, given, &asked);
	if (r < 0)
		return r;
	/* A request may ask for less than the problem allows. */
	if (asked < fixed) {
		if (is_set(given))
			reader_warn(reader, "return_output was ignored: the problem fixes it at %s",
				    return_output_name(fixed));
		replace(body, "return_output", cJSON_CreateString(return_output_name(fixed)));
	}
	reader->spec->problem.hides_tests = fixed == RETURN_NONE;
	if (fixed == RETURN_NONE && is_set(json_get(body, "output_files")))
		return error_set(reader->err, EINVAL,
				 "the problem forbids output_files, since its tests are hidden");
	return 0;
}

static void merge_judging(struct request_reader *reader, cJSON *body, cJSON *problem)
{
	for (const char *const *name = one_test_fields; *name; name++)
		replace(body, *name, NULL);
	for (const char *const *name = judging_fields; *name; name++)
		replace(body, *name, cJSON_DetachItemFromObjectCaseSensitive(problem, *name));
	const cJSON *stop = json_get(problem, "stop_on_failure");
	if (!stop)
		return;
	const cJSON *asked = json_get(body, "stop_on_failure");
	if (is_set(asked) && !cJSON_Compare(asked, stop, true))
		reader_warn(reader, "stop_on_failure was ignored: the problem has its own");
	extend(body, "stop_on_failure", stop);
}

static int load(struct request_reader *reader, const char *name)
{
	const struct request_store *store = reader->rules->store;
	struct spec_problem *problem = &reader->spec->problem;
	auto_buf struct buf stored = { 0 };
	int r = store ? store->read_problem(store->context, name, &stored, &problem->version,
					    reader->err)
		      : -ENOENT;
	if (r == -ENOENT)
		return error_set(reader->err, REQUEST_UNKNOWN_PROBLEM,
				 "problem is \"%s\", and none is stored under that name",
				 utf8_excerpt(slice_of(name)).text);
	if (r < 0 || problem_decode(buf_slice(&stored), &reader->problem, reader->err) < 0)
		return REQUEST_STORE_FAILED;
	problem->name = xstrdup(name);
	return 0;
}

int request_merge_problem(struct request_reader *reader, cJSON *body)
{
	const char *name = "";
	int r = field_text(json_get(body, "problem"), "problem", &name, reader->err);
	if (r < 0 || !*name)
		return r;
	r = refuse_judging(body, reader->err);
	if (r == 0)
		r = load(reader, name);
	if (r == 0)
		r = refuse_language(reader, reader->problem);
	if (r == 0)
		r = refuse_forbidden(body, reader->problem, reader->err);
	if (r == 0)
		r = merge_return_output(reader, body, reader->problem);
	if (r != 0)
		return r;
	merge_judging(reader, body, reader->problem);
	request_add_language_fields(reader, body, reader->problem, NULL);
	return 0;
}
