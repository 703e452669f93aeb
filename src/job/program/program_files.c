#include "job/program/program_files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/amount.h"
#include "job/features.h"
#include "job/program/source.h"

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

bool program_is_source(const struct job_spec *spec, const struct language *language,
		       const char *path)
{
	if (spec->steps.exact_sources || language->exact_sources)
		return false;
	return source_is_text(language, path) || (spec->entry && strcmp(path, spec->entry) == 0);
}

int program_add_file(struct job_spec *spec, struct spec_files *files,
		     const struct language *language, const char *path, struct buf *bytes,
		     const char *name, struct error *err)
{
	int r = program_check_clash(files, path, name, err);
	if (r == 0 && program_is_source(spec, language, path)) {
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

static uint64_t test_files_bytes(const struct job_spec *spec)
{
	uint64_t largest = 0;
	for (size_t i = 0; i < spec->tests.count; i++)
		largest = MAX(largest, program_files_bytes(&spec->tests.items[i].files));
	return largest;
}

static size_t common_prefix_len(const char *one, const char *other)
{
	size_t len = 0;
	while (one[len] && one[len] == other[len])
		len++;
	return len;
}

size_t program_path_count(const struct spec_files *files)
{
	size_t count = files->count;
	for (size_t i = 0; i < files->count; i++) {
		const char *path = files->items[i].path;
		size_t counted_len = 0;
		for (size_t earlier = 0; earlier < i; earlier++) {
			size_t len = common_prefix_len(path, files->items[earlier].path);
			counted_len = MAX(counted_len, len);
		}
		for (const char *at = path + counted_len; *at; at++)
			count += *at == '/';
	}
	return count;
}

int program_check_fit(const struct job_spec *spec, const struct language *language,
		      struct error *err)
{
	uint64_t test_bytes = test_files_bytes(spec);
	if (program_files_bytes(&spec->files) + test_bytes > (uint64_t)language->tmpfs_mb * MIB)
		return error_set(err, E2BIG, "%s do not fit in the work folder of %" PRId64 " MB",
				 test_bytes ? "a test's files and the program's" : "the files",
				 language->tmpfs_mb);
	size_t test_count = 0;
	for (size_t i = 0; i < spec->tests.count; i++) {
		size_t count = program_path_count(&spec->tests.items[i].files);
		test_count = MAX(test_count, count);
	}
	size_t count = program_path_count(&spec->files) + test_count;
	size_t limit = PROGRAM_MAX_PATHS - (spec->archive.len ? ARCHIVE_MAX_ITEMS : 0);
	if (count > limit)
		return error_set(
			err, E2BIG,
			"the paths of files%s make %zu files and folders; the limit is %zu%s",
			test_count ? " and of a test's files" : "", count, limit,
			spec->archive.len ? " beside an archive" : "");
	return 0;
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
	if (!S_ISREG(item->mode) || !program_is_source(walk->spec, walk->language, item->path))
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
	uint64_t taken_bytes = program_files_bytes(&spec->files) + test_files_bytes(spec);
	const struct archive_options options = {
		.max_bytes = less(folder_bytes, taken_bytes),
		.with_content = true,
		.keep_top_folder = spec->archive_keeps_top_folder,
	};
	struct archive_visit walk = { spec, language, visit, context };
	return archive_walk(spec_content(spec, spec->archive), &options, visit_cleaned, &walk, err);
}
