#include "job/spec_format.h"

#include <math.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/field.h"
#include "base/relative_path.h"
#include "base/utf8.h"
#include "job/features.h"
#include "job/group_tree.h"

/* What decoding needs beside the JSON. */
struct decoder {
	struct job_spec *spec;
	/* What the files may still take. Were they to overlap, a small spec could fill a worker. */
	size_t file_bytes_left;
	struct error *err;
};

/* One type of field. `encode` returns NULL for a zero value, which is left out. */
struct codec {
	cJSON *(*encode)(const void *field);
	int (*decode)(struct decoder *decoder, const cJSON *value, void *field);
};

/* A table of these describes a structure, and ends with a NULL name. */
struct member {
	const char *name;
	size_t offset;
	const struct codec *codec;
};

#define CODEC(type) static const struct codec type##_codec = { encode_##type, decode_##type }

static cJSON *encode_members(const struct member *members, const void *structure)
{
	cJSON *object = cJSON_CreateObject();
	for (; members->name; members++) {
		cJSON *value = members->codec->encode((const char *)structure + members->offset);
		if (value)
			cJSON_AddItemToObjectCS(object, members->name, value);
	}
	return object;
}

/* An array of `count` structures, each of `size` bytes. */
static cJSON *encode_array(const struct member *members, const void *items, size_t count,
			   size_t size)
{
	cJSON *array = count ? cJSON_CreateArray() : NULL;
	for (size_t i = 0; i < count; i++)
		cJSON_AddItemToArray(array,
				     encode_members(members, (const char *)items + i * size));
	return array;
}

static int unknown_member(struct decoder *decoder, const cJSON *value)
{
	return error_set(decoder->err, EINVAL, "the field \"%s\" is unknown",
			 utf8_excerpt(slice_of(value->string)).text);
}

static int decode_members(struct decoder *decoder, const struct member *members,
			  const cJSON *object, void *structure)
{
	if (!cJSON_IsObject(object))
		return field_wrong_type(object, "an entry", "an object", decoder->err);
	for (const cJSON *value = object->child; value; value = value->next) {
		const struct member *member = members;
		while (member->name && strcmp(member->name, value->string) != 0)
			member++;
		if (!member->name)
			return unknown_member(decoder, value);
		int r = member->codec->decode(decoder, value, (char *)structure + member->offset);
		if (r < 0)
			return r;
	}
	return 0;
}

static cJSON *encode_flag(const void *field)
{
	return *(const bool *)field ? cJSON_CreateTrue() : NULL;
}

static int decode_flag(struct decoder *decoder, const cJSON *value, void *field)
{
	return field_flag(value, value->string, field, decoder->err);
}
CODEC(flag);

static cJSON *encode_count(const void *field)
{
	int64_t count = *(const int64_t *)field;
	return count ? json_int(count) : NULL;
}

static int decode_count(struct decoder *decoder, const cJSON *value, void *field)
{
	return field_count(value, value->string, field, decoder->err);
}
CODEC(count);

static cJSON *encode_tolerance(const void *field)
{
	double tolerance = *(const double *)field;
	return tolerance > 0 ? cJSON_CreateNumber(tolerance) : NULL;
}

static int decode_tolerance(struct decoder *decoder, const cJSON *value, void *field)
{
	double *tolerance = field;
	if (json_to_number(value, tolerance) < 0 || *tolerance < 0 || !isfinite(*tolerance))
		return field_wrong_type(value, value->string, "a finite number", decoder->err);
	return 0;
}
CODEC(tolerance);

static cJSON *encode_text(const void *field)
{
	const char *text = *(char *const *)field;
	return text ? cJSON_CreateString(text) : NULL;
}

static int decode_text(struct decoder *decoder, const cJSON *value, void *field)
{
	const char *text = "";
	int r = field_text(value, value->string, &text, decoder->err);
	*(char **)field = xstrdup(text);
	return r;
}
CODEC(text);

static int check_path(struct decoder *decoder, const char *path)
{
	auto_buf struct buf clean = { 0 };
	int r = relative_path_clean(slice_of(path), &clean, decoder->err);
	if (r == 0 && strcmp(path, buf_text(&clean)) != 0)
		return error_set(decoder->err, EINVAL, "a path is not in its plain form");
	return r;
}

static int decode_path(struct decoder *decoder, const cJSON *value, void *field)
{
	int r = decode_text(decoder, value, field);
	return r < 0 ? r : check_path(decoder, *(char **)field);
}
static const struct codec path_codec = { encode_text, decode_path };

static cJSON *encode_list(const void *field)
{
	const struct strv *list = field;
	return list->count ? json_text_array(list) : NULL;
}

static int decode_list(struct decoder *decoder, const cJSON *value, void *field)
{
	return field_sized_list(value, value->string, SPEC_MAX_ARGS, SPEC_MAX_ARGS_BYTES, field,
				decoder->err);
}
CODEC(list);

static int decode_globs(struct decoder *decoder, const cJSON *value, void *field)
{
	struct strv *globs = field;
	int r = field_list(value, value->string, SPEC_MAX_GLOBS, globs, decoder->err);
	for (size_t i = 0; i < globs->count && r == 0; i++)
		r = check_path(decoder, globs->items[i]);
	return r;
}
static const struct codec globs_codec = { encode_list, decode_globs };

static cJSON *encode_mode(const void *field)
{
	enum compare_mode mode = *(const enum compare_mode *)field;
	return mode ? cJSON_CreateString(compare_mode_name(mode)) : NULL;
}

static int decode_mode(struct decoder *decoder, const cJSON *value, void *field)
{
	if (compare_mode_parse(slice_of(cJSON_GetStringValue(value)), field) < 0)
		return error_set(decoder->err, EINVAL, "the way to compare is unknown");
	return 0;
}
CODEC(mode);

static cJSON *encode_return_output(const void *field)
{
	enum return_output which = *(const enum return_output *)field;
	return which ? cJSON_CreateString(return_output_name(which)) : NULL;
}

static int decode_return_output(struct decoder *decoder, const cJSON *value, void *field)
{
	if (return_output_parse(slice_of(cJSON_GetStringValue(value)), field) < 0)
		return error_set(decoder->err, EINVAL, "the choice of output to return is unknown");
	return 0;
}
CODEC(return_output);

/* For an enum whose names are in a list. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type's name cannot stand in parentheses. */
#define CHOICE_CODEC(type)                                                                         \
	static cJSON *encode_##type(const void *field)                                             \
	{                                                                                          \
		enum type choice = *(const enum type *)field;                                      \
		return choice ? cJSON_CreateString(type##_names[choice]) : NULL;                   \
	}                                                                                          \
	static int decode_##type(struct decoder *decoder, const cJSON *value, void *field)         \
	{                                                                                          \
		int r = field_choice(value, value->string, type##_names, decoder->err);            \
		*(enum type *)field = (enum type)MAX(r, 0);                                        \
		return MIN(r, 0);                                                                  \
	}                                                                                          \
	CODEC(type)
/* NOLINTEND(bugprone-macro-parentheses) */

CHOICE_CODEC(checker_protocol);
CHOICE_CODEC(aggregate);
CHOICE_CODEC(verdict_rule);

static cJSON *encode_score(const void *field)
{
	const struct score *score = field;
	return score->given ? cJSON_CreateNumber(score->value) : NULL;
}

static int decode_score(struct decoder *decoder, const cJSON *value, void *field)
{
	return score_read(value, value->string, field, decoder->err);
}
CODEC(score);

static cJSON *encode_content(const void *field)
{
	const struct content *content = field;
	if (!content->len)
		return NULL;
	cJSON *range = cJSON_CreateArray();
	cJSON_AddItemToArray(range, content_is_blob(*content)
					    ? cJSON_CreateString(content->blob.text)
					    : json_int((int64_t)content->offset));
	cJSON_AddItemToArray(range, json_int((int64_t)content->len));
	return range;
}

static int decode_content(struct decoder *decoder, const cJSON *value, void *field)
{
	int64_t offset = -1;
	int64_t len = -1;
	json_to_int(cJSON_GetArrayItem(value, 1), &len);
	const char *digest = cJSON_GetStringValue(cJSON_GetArrayItem(value, 0));
	if (digest) {
		struct content *blob = field;
		if (len <= 0 || content_parse_digest(slice_of(digest), &blob->blob) < 0)
			return error_set(decoder->err, EINVAL, "%s is no blob", value->string);
		blob->len = (size_t)len;
		return 0;
	}
	json_to_int(cJSON_GetArrayItem(value, 0), &offset);
	if (offset < 0 || len < 0 || (uint64_t)(offset + len) > decoder->spec->bytes.len)
		return error_set(decoder->err, EINVAL, "%s lies outside the spec", value->string);
	*(struct content *)field = (struct content){ (size_t)offset, (size_t)len };
	return 0;
}
CODEC(content);

static cJSON *encode_limits(const void *field)
{
	cJSON *object = cJSON_CreateObject();
	for (size_t i = 0; i < LIMIT_COUNT; i++)
		if (limit_value(field, i))
			json_add_int(object, limit_name(i), limit_value(field, i));
	return object;
}

static int decode_limits(struct decoder *decoder, const cJSON *value, void *field)
{
	int r = field_object(value, value->string, LIMIT_COUNT, decoder->err);
	for (const cJSON *item = value->child; item && r == 0; item = item->next) {
		size_t i = 0;
		while (i < LIMIT_COUNT && strcmp(limit_name(i), item->string) != 0)
			i++;
		r = i == LIMIT_COUNT
			    ? unknown_member(decoder, item)
			    : field_count(item, item->string, limit_at(field, i), decoder->err);
	}
	return r;
}
CODEC(limits);

static int check_limits(struct decoder *decoder, const struct limits *limits)
{
	if (!limits->wall_ms || !limits->memory_mb || !limits->stack_mb)
		return error_set(decoder->err, EINVAL,
				 "a limit on time, memory or stack is missing");
	return 0;
}

static const struct member file_members[] = {
	{ "path", offsetof(struct spec_file, path), &path_codec },
	{ "content", offsetof(struct spec_file, content), &content_codec },
	{ 0 },
};

static cJSON *encode_files(const void *field)
{
	const struct spec_files *files = field;
	return encode_array(file_members, files->items, files->count, sizeof(*files->items));
}

static int decode_files(struct decoder *decoder, const cJSON *value, void *field)
{
	/* The main file may come on top of the others. */
	int r = field_array(value, value->string, SPEC_MAX_FILES + 1, decoder->err);
	if (r < 0)
		return r;
	struct spec_files *files = field;
	files->items = xcalloc((size_t)cJSON_GetArraySize(value), sizeof(*files->items));
	for (const cJSON *item = value->child; item; item = item->next) {
		struct spec_file *file = &files->items[files->count++];
		r = decode_members(decoder, file_members, item, file);
		if (r < 0)
			return r;
		size_t own_len = content_is_blob(file->content) ? 0 : file->content.len;
		if (!file->path || own_len > decoder->file_bytes_left)
			return error_set(decoder->err, EINVAL,
					 "a file has no path, or overlaps another");
		decoder->file_bytes_left -= own_len;
	}
	return 0;
}
CODEC(files);

#define TEST(name, type) #name, offsetof(struct spec_test, name), &type##_codec

/* clang-format off */
static const struct member test_members[] = {
	{ TEST(name, text) },
	{ TEST(limits, limits) },
	{ TEST(input, content) },
	{ TEST(has_args, flag) },
	{ TEST(args, list) },
	{ TEST(has_expected, flag) },
	{ TEST(expected, content) },
	{ TEST(files, files) },
	{ TEST(has_checker_args, flag) },
	{ TEST(checker_args, list) },
	{ TEST(group, text) },
	{ TEST(points, score) },
	{ TEST(failed_points, score) },
	{ 0 },
};
/* clang-format on */

static cJSON *encode_tests(const void *field)
{
	const struct spec_tests *tests = field;
	return encode_array(test_members, tests->items, tests->count, sizeof(*tests->items));
}

static int decode_tests(struct decoder *decoder, const cJSON *value, void *field)
{
	int r = field_array(value, value->string, SPEC_MAX_TESTS, decoder->err);
	if (r < 0)
		return r;
	struct spec_tests *tests = field;
	tests->items = xcalloc((size_t)cJSON_GetArraySize(value), sizeof(*tests->items));
	for (const cJSON *item = value->child; item && r == 0; item = item->next) {
		struct spec_test *test = &tests->items[tests->count++];
		r = decode_members(decoder, test_members, item, test);
		if (r == 0 && (!test->name || strlen(test->name) > SPEC_MAX_NAME_BYTES))
			return error_set(decoder->err, EINVAL,
					 "a test's name is missing or too long");
		if (r == 0)
			r = check_limits(decoder, &test->limits);
	}
	return r;
}
CODEC(tests);

#define GROUP(name, type) #name, offsetof(struct spec_group, name), &type##_codec

/* clang-format off */
static const struct member group_members[] = {
	{ GROUP(name, text) },
	{ GROUP(aggregate, aggregate) },
	{ GROUP(verdict_rule, verdict_rule) },
	{ GROUP(accept_if_any_accepted, flag) },
	{ GROUP(stop_on_failure, flag) },
	{ GROUP(ignored, flag) },
	{ GROUP(required, list) },
	{ GROUP(points, score) },
	{ GROUP(failed_points, score) },
	{ GROUP(max_score, score) },
	{ 0 },
};
/* clang-format on */

static cJSON *encode_groups(const void *field)
{
	const struct spec_groups *groups = field;
	return encode_array(group_members, groups->items, groups->count, sizeof(*groups->items));
}

static int decode_groups(struct decoder *decoder, const cJSON *value, void *field)
{
	/* The whole job may come on top of the others. */
	int r = field_array(value, value->string, SPEC_MAX_GROUPS + 1, decoder->err);
	if (r < 0)
		return r;
	struct spec_groups *groups = field;
	groups->items = xcalloc((size_t)cJSON_GetArraySize(value), sizeof(*groups->items));
	for (const cJSON *item = value->child; item && r == 0; item = item->next)
		r = decode_members(decoder, group_members, item, &groups->items[groups->count++]);
	return r;
}
CODEC(groups);

#define SPEC(name, type) #name, offsetof(struct job_spec, name), &type##_codec

/* clang-format off */
static const struct member spec_members[] = {
	{ SPEC(features, list) },
	{ SPEC(language, text) },
	{ SPEC(archive, content) },
	{ SPEC(archive_keeps_top_folder, flag) },
	{ SPEC(files, files) },
	{ SPEC(entry, path) },
	{ SPEC(compile_command, text) },
	{ SPEC(run_command, text) },
	{ SPEC(compile_args, list) },
	{ SPEC(interpreter_args, list) },
	{ SPEC(env, list) },
	{ SPEC(compile_only, globs) },
	{ SPEC(merge_stderr, flag) },
	{ SPEC(fully_buffered, flag) },
	{ SPEC(steps.compile_wall_ms, count) },
	{ SPEC(steps.compile_cpu_ms, count) },
	{ SPEC(steps.compile_memory_mb, count) },
	{ SPEC(steps.compile_stderr_fails, flag) },
	{ SPEC(steps.cpu_grace_ms, count) },
	{ SPEC(steps.kept_stream_bytes, count) },
	{ SPEC(steps.limits_each_stream, flag) },
	{ SPEC(steps.keeps_stream_order, flag) },
	{ SPEC(steps.exact_sources, flag) },
	{ SPEC(limits, limits) },
	{ SPEC(input, content) },
	{ SPEC(args, list) },
	{ SPEC(tests, tests) },
	{ SPEC(comparison.mode, mode) },
	{ SPEC(comparison.tolerance, tolerance) },
	{ SPEC(comparison.ignore_case, flag) },
	{ SPEC(comparison.only_lf_ends_lines, flag) },
	{ SPEC(checker.protocol, checker_protocol) },
	{ SPEC(checker.interactive, flag) },
	{ SPEC(checker_args, list) },
	{ SPEC(groups, groups) },
	{ SPEC(problem.name, text) },
	{ SPEC(problem.version, count) },
	{ SPEC(problem.hides_tests, flag) },
	{ SPEC(stop_on_failure, flag) },
	{ SPEC(return_output, return_output) },
	{ SPEC(output_files, globs) },
	{ SPEC(report, path) },
	{ SPEC(live, flag) },
	{ SPEC(stdin_open, flag) },
	{ SPEC(terminal.rows, count) },
	{ SPEC(terminal.columns, count) },
	{ 0 },
};
/* clang-format on */

static void encode_one(struct buf *out, const struct job_spec *spec, size_t checker_bytes)
{
	auto_json cJSON *json = encode_members(spec_members, spec);
	json_add_int(json, "format", SPEC_FORMAT);
	if (checker_bytes)
		json_add_int(json, "checker_bytes", (int64_t)checker_bytes);
	json_print(out, json);
	buf_add_byte(out, '\n');
	buf_add_slice(out, spec->bytes);
}

void spec_encode(struct buf *out, const struct job_spec *spec)
{
	auto_buf struct buf checker = { 0 };
	if (spec->checker.program)
		encode_one(&checker, spec->checker.program, 0);
	encode_one(out, spec, checker.len);
	buf_add_slice(out, buf_slice(&checker));
}

/* Sets `checker` to the stored checker that follows, which may be empty. */
static int decode_one(struct slice stored, struct job_spec *out, struct slice *checker,
		      struct error *err)
{
	struct slice line = { 0 };
	slice_split(&stored, '\n', &line);
	auto_json cJSON *json = NULL;
	int r = json_parse_large(line, &json, err);
	if (r < 0)
		return r;
	if (json_get_int(json, "format", 0) != SPEC_FORMAT)
		return error_set(err, EINVAL, "its format is not %d", SPEC_FORMAT);
	size_t checker_bytes = (size_t)json_get_int(json, "checker_bytes", 0);
	if (checker_bytes > stored.len)
		return error_set(err, EINVAL, "its checker lies outside the spec");
	cJSON_DeleteItemFromObjectCaseSensitive(json, "format");
	cJSON_DeleteItemFromObjectCaseSensitive(json, "checker_bytes");

	out->bytes = slice_at(stored, 0, stored.len - checker_bytes);
	*checker = slice_at(stored, out->bytes.len, checker_bytes);
	struct decoder decoder = { out, out->bytes.len, err };
	r = decode_members(&decoder, spec_members, json, out);
	if (r == 0 && !out->language)
		return error_set(err, EINVAL, "it names no language");
	if (r == 0 && content_is_blob(out->archive))
		return error_set(err, EINVAL, "its archive is a blob");
	return r < 0 ? r : check_limits(&decoder, &out->limits);
}

static int decode_checker(struct slice stored, struct job_spec *spec, struct error *err)
{
	struct job_spec *program = spec->checker.program = xcalloc(1, sizeof(*program));
	struct slice nested = { 0 };
	int r = decode_one(stored, program, &nested, err);
	if (r < 0)
		return error_wrap(err, r, "its checker");
	if (nested.len || program->tests.count || program->input.len || !spec->tests.count)
		return error_set(err, EINVAL, "its checker is more than a program, or has no test");
	return 0;
}

static int check_judging(const struct job_spec *spec, struct error *err)
{
	if (spec->checker.interactive && !spec->checker.program)
		return error_set(err, EINVAL, "it is interactive, and has no checker");
	if (spec->stdin_open ? spec->tests.count || content_is_blob(spec->input)
			     : spec->terminal.rows)
		return error_set(err, EINVAL, "its live input does not go with its other fields");
	if (spec->report && spec->tests.count)
		return error_set(err, EINVAL, "it has both a report and tests");
	if (spec->problem.hides_tests &&
	    (spec->return_output != RETURN_NONE || spec->output_files.count))
		return error_set(err, EINVAL, "it hides its tests, and returns their output");
	int r = 0;
	for (size_t i = 0; i < spec->tests.count && r == 0; i++) {
		struct comparison how = spec->comparison;
		r = comparison_apply_flags(
			&how, spec_test_checker_args(spec, &spec->tests.items[i]), err);
	}
	auto_group_tree struct group_tree tree = { 0 };
	return r < 0 ? r : group_tree_build(spec, &tree, err);
}

int spec_decode(struct slice stored, struct job_spec *out, struct error *err)
{
	struct slice checker = { 0 };
	int r = decode_one(stored, out, &checker, err);
	if (r == 0 && checker.len)
		r = decode_checker(checker, out, err);
	if (r == 0)
		r = check_judging(out, err);
	return r < 0 ? r : features_check(out, err);
}
