#include "api/cee/request_files.h"

#include "base/relative_path.h"
#include "base/utf8.h"
#include "job/program_files.h"

static int add_file(struct request_reader *reader, const char *path, const cJSON *value,
		    const char *name)
{
	auto_buf struct buf bytes = { 0 };
	int r = field_content(value, name, &bytes, reader->err);
	if (r < 0)
		return r;
	return program_add_file(reader->spec, reader->language, path, &bytes, name, reader->err);
}

static int add_member(struct request_reader *reader, const cJSON *member)
{
	auto_buf struct buf given = { 0 };
	json_unpack_text(&given, member->string);
	struct field_name name = field_name("files[\"%s\"]", utf8_excerpt(buf_slice(&given)).text);
	auto_buf struct buf path = { 0 };
	int r = relative_path_clean(buf_slice(&given), &path, reader->err);
	if (r < 0)
		return error_wrap(reader->err, r, "%s", name.text);
	return add_file(reader, buf_text(&path), member, name.text);
}

int request_read_files(struct request_reader *reader)
{
	const cJSON *code = json_get(reader->body, "code");
	const cJSON *files = json_get(reader->body, "files");
	/* Typed clients send "" for a field that they leave unset. */
	if (cJSON_IsString(code) && !*code->valuestring)
		code = NULL;
	int r = field_object(files, "files", SPEC_MAX_FILES, reader->err);
	if (r == 0 && code)
		r = add_file(reader, reader->language->filename, code, "code");
	for (const cJSON *member = files ? files->child : NULL; member && r == 0;
	     member = member->next)
		if (!cJSON_IsNull(member))
			r = add_member(reader, member);
	if (r < 0)
		return r;
	if (!reader->spec->files.count)
		return error_set(reader->err, EINVAL,
				 "code or files is required, and must not be empty");
	return program_choose_entry(reader->spec, reader->language, reader->err);
}
