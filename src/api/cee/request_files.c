#include "api/cee/request_files.h"

#include "base/relative_path.h"
#include "base/utf8.h"
#include "job/features.h"
#include "job/program_entry.h"
#include "job/program_files.h"

static int add_file(struct request_reader *reader, const char *path, const cJSON *value,
		    const char *name, struct spec_files *out)
{
	auto_buf struct buf bytes = { 0 };
	int r = field_content(value, name, &bytes, reader->err);
	if (r < 0)
		return r;
	return program_add_file(reader->spec, out, reader->language, path, &bytes, name,
				reader->err);
}

static int add_member(struct request_reader *reader, const cJSON *member, const char *map_name,
		      struct spec_files *out)
{
	auto_buf struct buf given = { 0 };
	json_unpack_text(&given, member->string);
	struct field_name name =
		field_name("%s[\"%s\"]", map_name, utf8_excerpt(buf_slice(&given)).text);
	auto_buf struct buf path = { 0 };
	int r = relative_path_clean(buf_slice(&given), &path, reader->err);
	if (r < 0)
		return error_wrap(reader->err, r, "%s", name.text);
	return add_file(reader, buf_text(&path), member, name.text, out);
}

int request_read_file_map(struct request_reader *reader, const cJSON *value, const char *name,
			  struct spec_files *out)
{
	int r = field_object(value, name, SPEC_MAX_FILES, reader->err);
	for (const cJSON *member = value ? value->child : NULL; member && r == 0;
	     member = member->next)
		if (!cJSON_IsNull(member))
			r = add_member(reader, member, name, out);
	return r;
}

static int read_entry(struct request_reader *reader)
{
	const char *given = "";
	int r = field_text(json_get(reader->body, "entry"), "entry", &given, reader->err);
	if (r < 0 || !*given)
		return r;
	auto_buf struct buf path = { 0 };
	r = relative_path_clean(slice_of(given), &path, reader->err);
	if (r < 0)
		return error_wrap(reader->err, r, "entry");
	reader->spec->entry = buf_take(&path);
	return 0;
}

int request_read_files(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	const cJSON *code = json_get(reader->body, "code");
	/* Typed clients send "" for a field that they leave unset. */
	if (cJSON_IsString(code) && !*code->valuestring)
		code = NULL;
	int r = read_entry(reader);
	if (r == 0 && code)
		r = add_file(reader, spec->entry ? spec->entry : reader->language->filename, code,
			     "code", &spec->files);
	if (r == 0)
		r = request_read_file_map(reader, json_get(reader->body, "files"), "files",
					  &spec->files);
	if (r == 0)
		r = reader_content(reader, json_get(reader->body, "archive"), "archive",
				   &spec->archive);
	if (r == 0 && !spec->files.count && !spec->archive.len)
		return error_set(reader->err, EINVAL,
				 "code or files is required, or an archive, and must not be empty");
	return r;
}

int request_settle_entry(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	const struct language *language = reader->language;
	int r = program_check_fit(spec, language, reader->err);
	if (r == 0)
		r = program_choose_entry(spec, language, reader->err);
	if (r == 0)
		r = program_rename_entry(spec, language, reader->err);
	if (r <= 0)
		return r;
	spec_need_feature(spec, FEATURE_SPEC);
	reader_warn(reader,
		    "the entry was renamed to %s, since the commands of %s cannot name another",
		    language->filename, language->id);
	return 0;
}
