#include "api/piston/files.h"

#include <openssl/crypto.h>
#include <string.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/field.h"
#include "base/relative_path.h"
#include "job/program/program_files.h"
#include "job/program/source.h"

int piston_check_files(const cJSON *files, struct error *err)
{
	if (!cJSON_IsArray(files))
		return error_set(err, EINVAL, "files is required as an array");
	size_t index = 0;
	for (const cJSON *file = files->child; file; file = file->next, index++)
		if (!cJSON_IsString(json_get(file, "content")))
			return error_set(err, EINVAL, "files[%zu].content is required as a string",
					 index);
	return field_array(files, "files", SPEC_MAX_FILES, err);
}

static bool has_encoding(const cJSON *file, const char *encoding)
{
	return strcmp(json_get_text(file, "encoding", ""), encoding) == 0;
}

static bool is_text(const cJSON *file)
{
	return !has_encoding(file, "base64") && !has_encoding(file, "hex");
}

static int decode_hex(struct buf *out, const char *text)
{
	size_t room = strlen(text) / 2 + 1;
	unsigned char *bytes = (unsigned char *)buf_reserve(out, room);
	size_t len = 0;
	if (!OPENSSL_hexstr2buf_ex(bytes, room, &len, text, '\0'))
		return -EINVAL;
	buf_commit(out, len);
	return 0;
}

static int read_content(const cJSON *file, const char *name, struct buf *out, struct error *err)
{
	const char *content = json_get(file, "content")->valuestring;
	if (is_text(file))
		json_unpack_text(out, content);
	else if (has_encoding(file, "hex") ? decode_hex(out, content) < 0
					   : base64_decode(out, slice_of(content)) < 0)
		return error_set(err, EINVAL, "%s.content is not valid %s", name,
				 json_get_text(file, "encoding", ""));
	return 0;
}

static int read_path(const cJSON *file, size_t index, const char *name, struct buf *out,
		     struct error *err)
{
	auto_buf struct buf given = { 0 };
	json_unpack_text(&given, json_get_text(file, "name", ""));
	if (!given.len)
		buf_printf(&given, "file%zu.code", index);
	int r = relative_path_clean(buf_slice(&given), out, err);
	return r < 0 ? error_wrap(err, r, "%s.name", name) : 0;
}

/* Most compilers go by a file's extension, so this replaces one that is not the language's. */
static void fit_extension(struct buf *path, const struct piston_runtime *runtime)
{
	const char *wanted = json_get_text(runtime->row, "extension", NULL);
	if (wanted ? slice_ends_with(buf_slice(path), wanted)
		   : source_can_be_entry(runtime->language, path->data))
		return;
	wanted = wanted ? wanted : strrchr(runtime->language->filename, '.');
	const char *dot = strrchr(path->data, '.');
	if (wanted && dot && dot != path->data && dot[-1] != '/' && !strchr(dot, '/'))
		buf_truncate(path, (size_t)(dot - path->data));
	buf_add_text(path, wanted ? wanted : "");
}

static int add_file(const cJSON *file, size_t index, bool is_entry,
		    const struct piston_runtime *runtime, struct job_spec *spec, struct error *err)
{
	struct field_name name = field_name("files[%zu]", index);
	auto_buf struct buf path = { 0 };
	auto_buf struct buf bytes = { 0 };
	int r = read_path(file, index, name.text, &path, err);
	if (r == 0)
		r = read_content(file, name.text, &bytes, err);
	if (r < 0)
		return r;
	/* Piston gives its compilers every text file. One without a name can only be a source. */
	bool is_source = is_entry || (is_text(file) && !*json_get_text(file, "name", "") &&
				      json_get_bool(runtime->row, "compiled"));
	if (is_source && !json_get_bool(runtime->row, "any_name"))
		fit_extension(&path, runtime);
	if (path.len > RELATIVE_PATH_MAX_BYTES)
		return error_set(err, EINVAL, "%s.name is too long to take an extension",
				 name.text);
	if (is_entry)
		spec->entry = xstrdup(path.data);
	return program_add_file(spec, &spec->files, runtime->language, path.data, &bytes, name.text,
				err);
}

int piston_read_files(const cJSON *files, const struct piston_runtime *runtime,
		      struct job_spec *spec, struct error *err)
{
	const cJSON *entry = files->child;
	while (entry && !is_text(entry) && !json_get_bool(runtime->row, "binary"))
		entry = entry->next;
	if (!entry)
		return error_set(err, EINVAL, "files must include at least one utf8 encoded file");
	int r = 0;
	size_t index = 0;
	for (const cJSON *file = files->child; file && r == 0; file = file->next)
		r = add_file(file, index++, file == entry, runtime, spec, err);
	return r;
}
