#include "api/mcp/arguments.h"

#include <inttypes.h>
#include <string.h>

#include "api/mcp/pictures.h"
#include "base/alloc.h"
#include "base/field.h"
#include "base/relative_path.h"
#include "base/utf8.h"
#include "job/program/program_entry.h"
#include "job/program/program_files.h"

#define MAX_WARNINGS 8

struct reader {
	const cJSON *arguments;
	const struct language *language;
	struct job_spec *spec;
	struct strv *warnings;
	struct error *err;
};

static void warn_of_unknown(const struct reader *reader)
{
	static const char *const known[] = { "language", "code", "files",      "entry",
					     "stdin",	 "args", "timeout_ms", "memory_mb" };
	for (const cJSON *each = reader->arguments->child; each; each = each->next) {
		size_t i = 0;
		while (i < ARRAY_SIZE(known) && strcmp(each->string, known[i]) != 0)
			i++;
		if (i == ARRAY_SIZE(known) && reader->warnings->count < MAX_WARNINGS)
			strv_push(reader->warnings,
				  xasprintf("%s was ignored: run_code has no such argument",
					    utf8_excerpt(slice_of(each->string)).text));
	}
}

static int add_file(const struct reader *reader, const char *path, const cJSON *content,
		    const char *name)
{
	auto_buf struct buf bytes = { 0 };
	int r = field_content(content, name, &bytes, reader->err);
	return r < 0 ? r
		     : program_add_file(reader->spec, &reader->spec->files, reader->language, path,
					&bytes, name, reader->err);
}

static int read_path(const char *packed, const char *name, struct buf *out, struct error *err)
{
	auto_buf struct buf given = { 0 };
	json_unpack_text(&given, packed);
	int r = relative_path_clean(buf_slice(&given), out, err);
	return r < 0 ? error_wrap(err, r, "%s", name) : 0;
}

static int read_main_file(const struct reader *reader)
{
	struct job_spec *spec = reader->spec;
	const char *entry = "";
	auto_buf struct buf path = { 0 };
	int r = field_text(json_get(reader->arguments, "entry"), "entry", &entry, reader->err);
	if (r == 0 && *entry)
		r = read_path(entry, "entry", &path, reader->err);
	if (r == 0 && *entry)
		spec->entry = buf_take(&path);
	const cJSON *code = json_get(reader->arguments, "code");
	if (r < 0 || !code || (cJSON_IsString(code) && !*code->valuestring))
		return r;
	return add_file(reader, spec->entry ? spec->entry : reader->language->filename, code,
			"code");
}

static int read_files(const struct reader *reader)
{
	const cJSON *files = json_get(reader->arguments, "files");
	int r = read_main_file(reader);
	if (r == 0)
		r = field_object(files, "files", SPEC_MAX_FILES, reader->err);
	for (const cJSON *file = files ? files->child : NULL; file && r == 0; file = file->next) {
		struct field_name name =
			field_name("files[\"%s\"]", utf8_excerpt(slice_of(file->string)).text);
		auto_buf struct buf path = { 0 };
		r = read_path(file->string, name.text, &path, reader->err);
		if (r == 0)
			r = add_file(reader, path.data, file, name.text);
	}
	if (r == 0 && !reader->spec->files.count)
		return error_set(reader->err, EINVAL, "code or files is required");
	return r;
}

static int read_limit(const struct reader *reader, const char *name, int64_t ceiling, int64_t *out)
{
	int64_t asked = 0;
	int r = field_count(json_get(reader->arguments, name), name, &asked, reader->err);
	if (asked)
		*out = asked;
	if (asked > ceiling)
		strv_push(reader->warnings,
			  xasprintf("%s was lowered to %" PRId64 ", the most that is allowed", name,
				    ceiling));
	return r;
}

static int read_run(const struct reader *reader, const struct request_rules *rules)
{
	struct job_spec *spec = reader->spec;
	auto_buf struct buf input = { 0 };
	int r = field_content(json_get(reader->arguments, "stdin"), "stdin", &input, reader->err);
	spec->input = spec_add_content(spec, buf_slice(&input));
	if (r == 0)
		r = field_sized_list(json_get(reader->arguments, "args"), "args", SPEC_MAX_ARGS,
				     SPEC_MAX_ARGS_BYTES, &spec->args, reader->err);
	struct limits ceiling = request_ceiling(rules, reader->language);
	spec->limits = limits_default(reader->language);
	if (r == 0)
		r = read_limit(reader, "timeout_ms", ceiling.wall_ms, &spec->limits.wall_ms);
	return r < 0 ? r
		     : read_limit(reader, "memory_mb", ceiling.memory_mb, &spec->limits.memory_mb);
}

int mcp_arguments_to_spec(const cJSON *arguments, const struct request_rules *rules,
			  struct job_spec *spec, struct strv *warnings, struct error *err)
{
	struct reader reader = { arguments, NULL, spec, warnings, err };
	const char *name = json_get_text(arguments, "language", "");
	if (!*name)
		return error_set(err, EINVAL, "language is required; list_languages has the ids");
	int r = languages_require(rules->languages, slice_of(name), &reader.language, err);
	if (r < 0)
		return r;
	spec->language = xstrdup(reader.language->id);
	warn_of_unknown(&reader);
	r = read_files(&reader);
	if (r == 0)
		r = read_run(&reader, rules);
	if (r == 0)
		r = program_check_fit(spec, reader.language, err);
	if (r == 0)
		r = program_choose_entry(spec, reader.language, err);
	if (r == 0)
		r = program_rename_entry(spec, reader.language, err);
	if (r < 0)
		return r;
	mcp_ask_for_pictures(spec);
	request_finish_spec(rules, reader.language, spec);
	return 0;
}
