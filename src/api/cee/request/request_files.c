#include "api/cee/request/request_files.h"

#include "api/cee/request/request_blobs.h"
#include "base/relative_path.h"
#include "base/utf8.h"
#include "job/features.h"
#include "job/program/program_entry.h"
#include "job/program/program_files.h"
#include "job/program/source.h"

static int add_file(struct request_reader *reader, const char *path, const cJSON *value,
		    const char *name, struct spec_files *out)
{
	struct content blob = { 0 };
	int r = request_blob_of(value, name, &blob, reader->err);
	if (r < 0)
		return r;
	bool may_need_cleaning = program_is_source(reader->spec, reader->language, path) &&
				 !json_get_bool(value, BLOB_CLEAN_MARK);
	if (!blob.len || may_need_cleaning) {
		auto_buf struct buf bytes = { 0 };
		r = request_content_bytes(value, name, reader->rules, &reader->read_bytes, &bytes,
					  reader->err);
		if (r < 0)
			return r;
		if (!blob.len || !source_is_clean(buf_slice(&bytes)))
			return program_add_file(reader->spec, out, reader->language, path, &bytes,
						name, reader->err);
	}
	r = program_check_clash(out, path, name, reader->err);
	if (r == 0)
		spec_add_file(out, path, blob);
	return r;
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

static int read_entry(struct request_reader *reader, const cJSON *value)
{
	const char *given = "";
	int r = field_text(value, "entry", &given, reader->err);
	if (r < 0 || !*given)
		return r;
	auto_buf struct buf path = { 0 };
	r = relative_path_clean(slice_of(given), &path, reader->err);
	if (r < 0)
		return error_wrap(reader->err, r, "entry");
	free(reader->spec->entry);
	reader->spec->entry = buf_take(&path);
	return 0;
}

static int read_archive(struct request_reader *reader)
{
	const cJSON *value = json_get(reader->body, "archive");
	bool is_empty = !value || (cJSON_IsString(value) && !*value->valuestring);
	if (!is_empty && reader->rules->defers_archives)
		return error_set(reader->err, EAGAIN, "the archive is to be read later");
	return reader_inline_content(reader, value, "archive", &reader->spec->archive);
}

int request_read_files(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	const cJSON *code = json_get(reader->body, "code");
	/* Typed clients send "" for a field that they leave unset. */
	if (cJSON_IsString(code) && !*code->valuestring)
		code = NULL;
	int r = read_entry(reader, json_get(reader->body, "entry"));
	if (r == 0 && code)
		r = add_file(reader, spec->entry ? spec->entry : reader->language->filename, code,
			     "code", &spec->files);
	if (r == 0)
		r = request_read_file_map(reader, json_get(reader->body, "files"), "files",
					  &spec->files);
	if (r == 0)
		r = read_archive(reader);
	reader->own_file_count = spec->files.count;
	if (r == 0 && !spec->files.count && !spec->archive.len)
		return error_set(reader->err, EINVAL,
				 "code or files is required, or an archive, and must not be empty");
	return r;
}

static void drop_files_in_the_way(struct request_reader *reader, const struct spec_files *added)
{
	struct spec_files *files = &reader->spec->files;
	size_t kept = 0;
	for (size_t i = 0; i < files->count; i++) {
		struct spec_file file = files->items[i];
		if (program_check_clash(added, file.path, "", NULL) == 0) {
			files->items[kept++] = file;
			continue;
		}
		reader_warn(reader, "%s was ignored: the problem has a file in its place",
			    utf8_excerpt(slice_of(file.path)).text);
		free(file.path);
	}
	files->count = reader->own_file_count = kept;
}

int request_add_problem_files(struct request_reader *reader)
{
	struct spec_files *files = &reader->spec->files;
	struct spec_files added = { 0 };
	int r = read_entry(reader, reader->problem_entry);
	if (r == 0)
		r = request_read_file_map(reader, reader->problem_files, "files", &added);
	drop_files_in_the_way(reader, &added);
	for (size_t i = 0; i < added.count; i++) {
		spec_add_file(files, added.items[i].path, added.items[i].content);
		free(added.items[i].path);
	}
	free(added.items);
	/* The main file may come on top of the others. */
	if (r == 0 && files->count > SPEC_MAX_FILES + 1)
		return error_set(reader->err, E2BIG,
				 "files, with those of the problem, has more than %d entries",
				 SPEC_MAX_FILES);
	return r;
}

/* Where a problem's sources leave the entry in doubt, it is among the request's own. */
static int choose_entry(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	int r = program_choose_entry(spec, reader->language, reader->err);
	size_t count = spec->files.count;
	if (r != -EINVAL || spec->entry || reader->own_file_count >= count)
		return r;
	spec->files.count = reader->own_file_count;
	r = program_choose_entry(spec, reader->language, reader->err);
	spec->files.count = count;
	return r;
}

int request_settle_entry(struct request_reader *reader)
{
	struct job_spec *spec = reader->spec;
	const struct language *language = reader->language;
	int r = program_check_fit(spec, language, reader->err);
	if (r == 0)
		r = choose_entry(reader);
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
