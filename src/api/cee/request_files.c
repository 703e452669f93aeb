#include "api/cee/request_files.h"

#include <string.h>

#include "base/alloc.h"
#include "base/field.h"
#include "base/relative_path.h"
#include "base/utf8.h"

static bool has_extension(const char *path, const struct strv *extensions)
{
	struct slice name = slice_of(path);
	for (size_t i = 0; i < extensions->count; i++) {
		size_t len = strlen(extensions->items[i]);
		if (name.len > len &&
		    slice_is_nocase(slice_at(name, name.len - len, len), extensions->items[i]))
			return true;
	}
	return false;
}

/* Source as an editor on Windows saves it becomes the clean file. */
static int normalise_source(struct buf *source, const char *name, struct error *err)
{
	struct slice text = buf_slice(source);
	if (slice_starts_with(text, "\xFF\xFE") || slice_starts_with(text, "\xFE\xFF"))
		return error_set(err, EINVAL, "%s is UTF-16: save the source as UTF-8", name);
	slice_consume(&text, UTF8_BOM);
	size_t len = 0;
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] != '\r' || i + 1 == text.len || text.data[i + 1] != '\n')
			source->data[len++] = text.data[i];
	buf_truncate(source, len);
	return 0;
}

static bool is_folder_of(const char *folder, const char *path)
{
	struct slice rest = slice_of(path);
	return slice_consume(&rest, folder) && slice_starts_with(rest, "/");
}

static int check_clash(const struct job_request *request, const char *path, const char *name,
		       struct error *err)
{
	for (size_t i = 0; i < request->file_count; i++) {
		const char *other = request->files[i].path;
		if (strcmp(other, path) == 0)
			return error_set(err, EINVAL, "%s would overwrite %s, which is given twice",
					 name, other);
		if (is_folder_of(other, path) || is_folder_of(path, other))
			return error_set(
				err, EINVAL,
				"%s clashes with %s: a name cannot be both a file and a folder",
				name, other);
	}
	return 0;
}

static int add_file(struct job_request *request, const char *path, const cJSON *content,
		    const char *name, struct error *err)
{
	int r = check_clash(request, path, name, err);
	if (r < 0)
		return r;
	struct job_file *file = &request->files[request->file_count++];
	file->path = xstrdup(path);
	r = field_content(content, name, &file->content, err);

	const struct language *language = request->language;
	bool source = strcmp(path, language->filename) == 0 ||
		      has_extension(path, &language->extensions) ||
		      has_extension(path, &language->header_extensions);
	return r == 0 && source ? normalise_source(&file->content, name, err) : r;
}

static int add_member(struct job_request *request, const cJSON *member, struct error *err)
{
	auto_buf struct buf given = { 0 };
	json_unpack_text(&given, member->string);
	struct field_name name = field_name("files[\"%s\"]", utf8_excerpt(buf_slice(&given)).text);
	auto_buf struct buf path = { 0 };
	int r = relative_path_clean(buf_slice(&given), &path, err);
	if (r < 0)
		return error_wrap(err, r, "%s", name.text);
	return add_file(request, buf_text(&path), member, name.text, err);
}

/* The language's commands name its filename, so a lone source file takes that name. */
static int settle_entry_point(struct job_request *request, struct error *err)
{
	const struct language *language = request->language;
	struct job_file *source = NULL;
	size_t sources = 0;
	for (size_t i = 0; i < request->file_count; i++) {
		if (strcmp(request->files[i].path, language->filename) == 0)
			return 0;
		if (has_extension(request->files[i].path, &language->extensions)) {
			source = &request->files[i];
			sources++;
		}
	}
	if (sources != 1)
		return error_set(
			err, EINVAL,
			"files has no entry point: it holds %zu %s source files, and no %s; "
			"give the main one that name, or send it as code",
			sources, language->id, language->filename);
	int r = check_clash(request, language->filename, "files: the entry point", err);
	if (r < 0)
		return r;
	free(source->path);
	source->path = xstrdup(language->filename);
	return 0;
}

int request_read_files(const cJSON *body, struct job_request *request, struct error *err)
{
	const cJSON *code = json_get(body, "code");
	const cJSON *files = json_get(body, "files");
	/* Typed clients send "" for a field that they leave unset. */
	if (cJSON_IsString(code) && !*code->valuestring)
		code = NULL;
	int r = field_object(files, "files", REQUEST_MAX_FILES, err);
	if (r < 0)
		return r;
	request->files = xcalloc((size_t)cJSON_GetArraySize(files) + 1, sizeof(*request->files));
	if (code)
		r = add_file(request, request->language->filename, code, "code", err);
	for (const cJSON *member = files ? files->child : NULL; member && r == 0;
	     member = member->next)
		if (!cJSON_IsNull(member))
			r = add_member(request, member, err);
	if (r < 0)
		return r;
	if (!request->file_count)
		return error_set(err, EINVAL, "code or files is required, and must not be empty");
	return settle_entry_point(request, err);
}
