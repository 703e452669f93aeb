#include "api/cee/request/problem.h"

#include "api/cee/request/problem_blobs.h"
#include "api/cee/request/request_blobs.h"
#include "api/cee/request/request_checker.h"
#include "api/cee/request/request_fields.h"
#include "api/cee/request/request_files.h"
#include "api/cee/request/request_groups.h"
#include "api/cee/request/request_limits.h"
#include "api/cee/request/request_problem.h"
#include "api/cee/request/request_program.h"
#include "api/cee/request/request_tests.h"
#include "base/utf8.h"

/* A problem may be written for several servers, so a language that this one lacks is no error. */
static const struct language *find_language(struct request_reader *reader, const char *field,
					    const char *name)
{
	const struct language *language = languages_find(reader->rules->languages, slice_of(name));
	if (!language)
		reader_warn(reader, "%s names \"%s\", which is no language of this server", field,
			    utf8_excerpt(slice_of(name)).text);
	return language;
}

/* Limits and files are read against a language, so this takes the first that the problem allows. */
static int choose_language(struct request_reader *reader)
{
	auto_strv struct strv allowed = { 0 };
	int r = field_list(json_get(reader->body, "languages"), "languages", LANGUAGES_MAX,
			   &allowed, reader->err);
	if (r < 0)
		return r;
	const struct languages *all = reader->rules->languages;
	const struct language *chosen = !allowed.count && all->count ? &all->items[0] : NULL;
	for (size_t i = 0; i < allowed.count; i++) {
		const struct language *language =
			find_language(reader, "languages", allowed.items[i]);
		chosen = chosen ? chosen : language;
	}
	if (!chosen)
		return error_set(reader->err, REQUEST_UNKNOWN_LANGUAGE,
				 "languages has none that this server knows");
	reader_use_language(reader, chosen);
	return 0;
}

static int check_judging(struct request_reader *reader)
{
	const cJSON *tests = json_get(reader->body, "tests");
	if ((!tests || (cJSON_IsArray(tests) && !tests->child)) &&
	    !*json_get_text(reader->body, "report", ""))
		return error_set(
			reader->err, EINVAL,
			"tests is required, and must not be empty, unless there is a report");
	int r = request_read_limits(reader, reader->body, "", &reader->asked,
				    &reader->spec->limits);
	if (r == 0)
		r = request_read_tests(reader);
	if (r == 0)
		r = request_read_groups(reader);
	return r < 0 ? r : request_read_checker(reader);
}

/* Reads what the problem adds under one key, as a request in that language would. */
static int check_language_fields(struct request_reader *whole, const char *key)
{
	const struct language *language = languages_find(whole->rules->languages, slice_of(key));
	struct field_name prefix = field_name("for %s: ", utf8_excerpt(slice_of(key)).text);
	auto_json cJSON *body = cJSON_CreateObject();
	auto_spec struct job_spec spec = { 0 };
	auto_strv struct strv unwanted = { 0 };
	struct request_reader reader = { .body = body,
					 .rules = whole->rules,
					 .spec = &spec,
					 .read_bytes = whole->read_bytes,
					 .warning_prefix = prefix.text,
					 .warnings = language ? whole->warnings : &unwanted,
					 .err = whole->err };
	reader_use_language(&reader, language ? language : whole->language);
	request_add_language_fields(&reader, body, whole->body, key);
	int r = request_add_problem_files(&reader);
	if (r == 0)
		r = request_read_build(&reader);
	whole->read_bytes = reader.read_bytes;
	return r < 0 ? error_wrap(reader.err, r, "for %s", utf8_excerpt(slice_of(key)).text) : 0;
}

static int list_keys(struct request_reader *reader, const char *field, struct strv *keys)
{
	const cJSON *by_language = json_get(reader->body, field);
	if (by_language && !cJSON_IsObject(by_language))
		return field_wrong_type(by_language, field,
					"an object with a member for each language", reader->err);
	int r = field_object(by_language, field, LANGUAGES_MAX, reader->err);
	auto_strv struct strv ids = { 0 };
	for (const cJSON *item = by_language ? by_language->child : NULL; item && r == 0;
	     item = item->next) {
		strv_add(keys, item->string);
		if (slice_is(slice_of(item->string), PROBLEM_OTHER_LANGUAGES))
			continue;
		const struct language *language = find_language(reader, field, item->string);
		if (language && strv_contains(&ids, language->id))
			return error_set(reader->err, EINVAL, "%s names %s twice", field,
					 language->id);
		if (language)
			strv_add(&ids, language->id);
	}
	return r;
}

static int check_by_language(struct request_reader *reader)
{
	auto_strv struct strv env = { 0 };
	int r = request_read_env(reader->body, &env, reader->err);
	auto_strv struct strv keys = { 0 };
	for (const char *const *field = problem_language_fields; *field && r == 0; field++)
		r = list_keys(reader, *field, &keys);
	strv_sort_unique(&keys);
	for (size_t i = 0; i < keys.count && r == 0; i++)
		r = check_language_fields(reader, keys.items[i]);
	return r;
}

static void drop_unknown(cJSON *object, const char *const known[])
{
	for (cJSON *member = cJSON_IsObject(object) ? object->child : NULL, *next; member;
	     member = next) {
		next = member->next;
		if (!name_is_listed(member->string, known))
			cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
	}
}

static void drop_unknown_in_each(cJSON *list, const char *const known[])
{
	for (cJSON *item = list ? list->child : NULL; item; item = item->next)
		drop_unknown(item, known);
}

/* What was ignored is not stored, or it would come to life in a later version that knows it. */
static int check_and_trim(cJSON *body, const struct request_rules *rules, struct strv *warnings,
			  struct error *err)
{
	auto_spec struct job_spec spec = { 0 };
	struct request_reader reader = { .body = body,
					 .rules = rules,
					 .spec = &spec,
					 .is_problem = true,
					 .warnings = warnings,
					 .err = err };
	reader_note_unknown(&reader, body, problem_fields, "");
	drop_unknown(body, problem_fields);
	int r = problem_check_forbid(body, err);
	if (r == 0)
		r = choose_language(&reader);
	if (r == 0)
		r = check_judging(&reader);
	if (r == 0)
		r = check_by_language(&reader);
	reader_finish(&reader);
	drop_unknown(json_get(body, "checker"), request_checker_fields);
	drop_unknown_in_each(json_get(body, "tests"), request_test_fields);
	drop_unknown_in_each(json_get(body, "groups"), request_group_fields);
	return r;
}

static int size_blobs(cJSON *body, const struct request_rules *rules, struct error *err)
{
	auto_content_fields struct content_fields fields = { 0 };
	content_fields_of_problem(body, &fields);
	return request_size_blobs(&fields, rules, err);
}

int problem_prepare(struct slice body, const struct request_rules *rules, struct buf *out,
		    struct strv *warnings, struct error *err)
{
	auto_json cJSON *json = NULL;
	int r = request_parse_body(body, &json, err);
	if (r == 0)
		r = size_blobs(json, rules, err);
	if (r == 0)
		r = check_and_trim(json, rules, warnings, err);
	if (r == 0)
		r = problem_move_to_blobs(json, rules, err);
	if (r != 0)
		return r;
	int test_count = cJSON_GetArraySize(json_get(json, "tests"));
	auto_json cJSON *stored = cJSON_CreateObject();
	json_add_int(stored, "format", PROBLEM_FORMAT);
	cJSON_AddItemToObject(stored, "problem", TAKE_PTR(json));
	json_print(out, stored);
	return test_count;
}

int problem_to_json(struct slice stored, cJSON **out, struct error *err)
{
	int r = problem_decode(stored, out, err);
	if (r < 0)
		return r;
	auto_content_fields struct content_fields fields = { 0 };
	content_fields_of_problem(*out, &fields);
	for (size_t i = 0; i < fields.count; i++)
		cJSON_DeleteItemFromObjectCaseSensitive(fields.items[i].value, BLOB_CLEAN_MARK);
	return 0;
}
