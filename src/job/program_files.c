#include "job/program_files.h"

#include <string.h>

#include "base/alloc.h"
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

/* Drops a byte-order mark, and turns CRLF into LF. */
static int clean_source(struct buf *source, const char *name, struct error *err)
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

static int check_clash(const struct spec_files *files, const char *path, const char *name,
		       struct error *err)
{
	for (size_t i = 0; i < files->count; i++) {
		const char *other = files->items[i].path;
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

int program_add_file(struct job_spec *spec, const struct language *language, const char *path,
		     struct buf *bytes, const char *name, struct error *err)
{
	int r = check_clash(&spec->files, path, name, err);
	bool source = strcmp(path, language->filename) == 0 ||
		      has_extension(path, &language->extensions) ||
		      has_extension(path, &language->header_extensions);
	if (r == 0 && source)
		r = clean_source(bytes, name, err);
	if (r == 0)
		spec_add_file(&spec->files, path, spec_add_content(spec, buf_slice(bytes)));
	return r;
}

int program_choose_entry(struct job_spec *spec, const struct language *language, struct error *err)
{
	struct spec_file *source = NULL;
	size_t sources = 0;
	for (size_t i = 0; i < spec->files.count; i++) {
		struct spec_file *file = &spec->files.items[i];
		if (strcmp(file->path, language->filename) == 0)
			return 0;
		if (has_extension(file->path, &language->extensions)) {
			source = file;
			sources++;
		}
	}
	if (sources != 1)
		return error_set(
			err, EINVAL,
			"files has no entry point: it holds %zu %s source files, and no %s; "
			"give the main one that name, or send it as code",
			sources, language->id, language->filename);
	int r = check_clash(&spec->files, language->filename, "files: the entry point", err);
	if (r < 0)
		return r;
	free(source->path);
	source->path = xstrdup(language->filename);
	return 0;
}
