#include "job/program_files.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "job/features.h"
#include "job/source.h"

#define PAGE_BYTES 4096

static bool is_folder_of(const char *folder, const char *path)
{
	struct slice rest = slice_of(path);
	return slice_consume(&rest, folder) && slice_starts_with(rest, "/");
}

int program_check_clash(const struct spec_files *files, const char *path, const char *name,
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

static bool is_source(const struct job_spec *spec, const struct language *language,
		      const char *path)
{
	return source_is_text(language, path) || (spec->entry && strcmp(path, spec->entry) == 0);
}

int program_add_file(struct job_spec *spec, struct spec_files *files,
		     const struct language *language, const char *path, struct buf *bytes,
		     const char *name, struct error *err)
{
	int r = program_check_clash(files, path, name, err);
	if (r == 0 && is_source(spec, language, path)) {
		/* The first release left such line ends as they were. */
		if (source_has_only_cr(buf_slice(bytes)))
			spec_need_feature(spec, FEATURE_SPEC);
		r = source_clean(bytes, name, err);
	}
	if (r == 0)
		spec_add_file(files, path, spec_add_content(spec, buf_slice(bytes)));
	return r;
}

uint64_t program_files_bytes(const struct spec_files *files)
{
	uint64_t total = 0;
	for (size_t i = 0; i < files->count; i++)
		total += roundup(files->items[i].content.len, PAGE_BYTES);
	return total;
}

uint64_t program_test_files_bytes(const struct job_spec *spec)
{
	uint64_t largest = 0;
	for (size_t i = 0; i < spec->tests.count; i++)
		largest = MAX(largest, program_files_bytes(&spec->tests.items[i].files));
	return largest;
}

struct archive_visit {
	const struct job_spec *spec;
	const struct language *language;
	archive_visit_fn *visit;
	void *context;
};

static int visit_cleaned(void *context, const struct archive_item *item, struct error *err)
{
	const struct archive_visit *walk = context;
	if (!S_ISREG(item->mode) || !is_source(walk->spec, walk->language, item->path))
		return walk->visit(walk->context, item, err);
	auto_buf struct buf source = { 0 };
	buf_add_slice(&source, item->content);
	int r = source_clean(&source, item->path, err);
	if (r < 0)
		return r;
	struct archive_item cleaned = *item;
	cleaned.content = buf_slice(&source);
	cleaned.size = source.len;
	return walk->visit(walk->context, &cleaned, err);
}

int program_walk_archive(const struct job_spec *spec, const struct language *language,
			 archive_visit_fn *visit, void *context, struct error *err)
{
	uint64_t folder_bytes = (uint64_t)language->tmpfs_mb * MIB;
	uint64_t taken_bytes = program_files_bytes(&spec->files) + program_test_files_bytes(spec);
	const struct archive_options options = {
		.max_bytes = folder_bytes - MIN(taken_bytes, folder_bytes),
		.with_content = true,
		.keep_top_folder = spec->archive_keeps_top_folder,
	};
	struct archive_visit walk = { spec, language, visit, context };
	return archive_walk(spec_content(spec, spec->archive), &options, visit_cleaned, &walk, err);
}
