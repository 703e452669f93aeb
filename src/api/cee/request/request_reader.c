#include "api/cee/request/request_reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "api/cee/request/request_blobs.h"
#include "api/cee/request/request_fields.h"
#include "base/alloc.h"
#include "base/relative_path.h"
#include "base/utf8.h"

#define MAX_WARNINGS 32
/* A hand-over to the stream pool holds them, escaped, and must fit nginx's buffer for headers. */
#define MAX_WARNINGS_BYTES (4 * KIB)
#define MORE_WARNINGS "more warnings are left out"

int request_parse_body(struct slice body, cJSON **out, struct error *err)
{
	int r = json_parse(body, out, err);
	if (r < 0)
		return error_wrap(err, r, "request body");
	return cJSON_IsObject(*out)
		       ? 0
		       : field_wrong_type(*out, "the request body", "a JSON object", err);
}

void reader_use_language(struct request_reader *reader, const struct language *language)
{
	reader->language = language;
	reader->spec->language = xstrdup(language->id);
	reader->defaults = limits_default(language);
	reader->ceiling = request_ceiling(reader->rules, language);
}

int reader_language(struct request_reader *reader)
{
	const char *name = "";
	int r = field_text(json_get(reader->body, "language"), "language", &name, reader->err);
	if (r < 0)
		return r;
	if (!*name)
		return error_set(reader->err, EINVAL, "language is required");
	const struct language *language = NULL;
	r = languages_require(reader->rules->languages, slice_of(name), &language, reader->err);
	if (r == 0)
		reader_use_language(reader, language);
	return r;
}

void reader_warn(struct request_reader *reader, const char *format, ...)
{
	char sentence[512];
	va_list args;
	va_start(args, format);
	vsnprintf(sentence, sizeof(sentence), format, args);
	va_end(args);
	auto_free char *text =
		xasprintf("%s%s", reader->warning_prefix ? reader->warning_prefix : "", sentence);

	struct strv *warnings = reader->warnings;
	if (strv_contains(warnings, text) || strv_contains(warnings, MORE_WARNINGS))
		return;
	size_t bytes = strlen(text);
	for (size_t i = 0; i < warnings->count; i++)
		bytes += strlen(warnings->items[i]);
	bool fits = warnings->count < MAX_WARNINGS && bytes <= MAX_WARNINGS_BYTES;
	strv_add(warnings, fits ? text : MORE_WARNINGS);
}

void reader_note_unknown(struct request_reader *reader, const cJSON *object,
			 const char *const known[], const char *prefix)
{
	for (const cJSON *member = object->child; member; member = member->next) {
		if (!name_is_listed(member->string, known) && reader->unknown.count <= MAX_WARNINGS)
			strv_push(&reader->unknown,
				  xasprintf("%s%s", prefix,
					    utf8_excerpt(slice_of(member->string)).text));
	}
}

void reader_finish(struct request_reader *reader)
{
	for (size_t i = 0; i < reader->unknown.count; i++)
		reader_warn(reader, "unknown field \"%s\" was ignored", reader->unknown.items[i]);
	strv_free(&reader->unknown);
	json_free(&reader->problem);
}

int reader_inline_content(struct request_reader *reader, const cJSON *value, const char *name,
			  struct content *out)
{
	auto_buf struct buf bytes = { 0 };
	int r = request_content_bytes(value, name, reader->rules, &reader->read_bytes, &bytes,
				      reader->err);
	if (r == 0 && value)
		*out = spec_add_content(reader->spec, buf_slice(&bytes));
	return r;
}

int reader_content(struct request_reader *reader, const cJSON *value, const char *name,
		   struct content *out)
{
	struct content blob = { 0 };
	int r = request_blob_of(value, name, &blob, reader->err);
	if (r < 0)
		return r;
	if (!blob.len)
		return reader_inline_content(reader, value, name, out);
	*out = blob;
	return 0;
}

int reader_args(struct request_reader *reader, const cJSON *value, const char *name,
		struct strv *out)
{
	return field_sized_list(value, name, SPEC_MAX_ARGS, SPEC_MAX_ARGS_BYTES, out, reader->err);
}

int reader_checker_args(struct request_reader *reader, const cJSON *value, const char *name,
			struct strv *out)
{
	return field_sized_list(value, name, SPEC_MAX_CHECKER_ARGS, SPEC_MAX_TOOL_ARGS_BYTES, out,
				reader->err);
}

int reader_return_output(struct request_reader *reader, const cJSON *value, enum return_output *out)
{
	const char *name = "";
	int r = field_text(value, "return_output", &name, reader->err);
	if (r == 0 && *name && return_output_parse(slice_of(name), out) < 0)
		return error_set(reader->err, EINVAL,
				 "return_output \"%s\" is unknown; use all, failed or none",
				 utf8_excerpt(slice_of(name)).text);
	return r;
}

int reader_globs(struct request_reader *reader, const cJSON *value, const char *name,
		 struct strv *out)
{
	auto_strv struct strv globs = { 0 };
	int r = field_list(value, name, SPEC_MAX_GLOBS, &globs, reader->err);
	for (size_t i = 0; i < globs.count && r == 0; i++) {
		auto_buf struct buf glob = { 0 };
		r = relative_path_clean(slice_of(globs.items[i]), &glob, reader->err);
		if (r < 0)
			return error_wrap(reader->err, r, "%s[%zu]", name, i);
		strv_push(out, buf_take(&glob));
	}
	return r;
}
