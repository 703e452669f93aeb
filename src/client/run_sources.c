#include "client/run_sources.h"

#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/io.h"
#include "client/console.h"
#include "client/local_files.h"
#include "client/run_language_choice.h"
#include "job/archive/archive.h"

#define NO_ENTRY SIZE_MAX

struct sources {
	const struct run_options *options;
	const cJSON *language;
	/* The command line's paths, by kind. */
	struct strv named_files;
	struct strv folders;
	/* Where each file is here, and its name in the job. The named files come first. */
	struct strv paths;
	struct strv names;
	/* The real path, with its slash, of the folder that becomes the work folder. */
	char *root;
	uint64_t folder_bytes;
	struct buf archive;
};

static void sources_free(struct sources *sources)
{
	strv_free(&sources->named_files);
	strv_free(&sources->folders);
	strv_free(&sources->paths);
	strv_free(&sources->names);
	free(sources->root);
	buf_free(&sources->archive);
}

static bool has_own_commands(const struct run_options *options)
{
	return options->compile_command || options->run_command;
}

static bool is_same_file(const char *a, const char *b)
{
	auto_free char *real_a = realpath(a, NULL);
	auto_free char *real_b = realpath(b, NULL);
	return strcmp(a, b) == 0 || (real_a && real_b && strcmp(real_a, real_b) == 0);
}

/* The named file that the others are placed around, or NULL. With `make`, it is the Makefile. */
static const char *leading_file(const struct sources *sources)
{
	const struct strv *files = &sources->named_files;
	if (files->count && has_own_commands(sources->options))
		return files->items[0];
	for (size_t i = 0; i < files->count; i++)
		if (run_language_has_source(sources->language, files->items[i]))
			return files->items[i];
	bool only_files = !sources->folders.count && !sources->options->archive;
	return only_files && files->count ? files->items[0] : NULL;
}

static char *choose_root(const struct sources *sources)
{
	const char *leader = leading_file(sources);
	if (!leader)
		return local_real_folder(sources->folders.count == 1 ? sources->folders.items[0]
								     : ".");
	auto_free char *around = local_folder_of(leader);
	for (size_t i = 0; i < sources->folders.count; i++) {
		auto_free char *folder = local_real_folder(sources->folders.items[i]);
		if (slice_starts_with(slice_of(around), folder))
			return TAKE_PTR(folder);
	}
	return TAKE_PTR(around);
}

/* A file keeps its path from the root, else from here, else from `fallback`. All are real paths. */
static char *job_name(const struct sources *sources, const char *path, const char *fallback)
{
	auto_free char *here = local_real_folder(".");
	struct slice rest = slice_of(path);
	if (!slice_consume(&rest, sources->root) && !slice_consume(&rest, here))
		slice_consume(&rest, fallback);
	return slice_dup(rest);
}

static int add_source(struct sources *sources, const char *path, const char *name,
		      struct error *err)
{
	for (size_t i = 0; i < sources->names.count; i++) {
		if (strcmp(sources->names.items[i], name) != 0)
			continue;
		if (is_same_file(sources->paths.items[i], path))
			return 0;
		return error_set(err, EEXIST, "two files would both be %s in the job", name);
	}
	strv_add(&sources->paths, path);
	strv_add(&sources->names, name);
	return 0;
}

static int add_named_file(struct sources *sources, const char *path, struct error *err)
{
	auto_free char *folder = local_folder_of(path);
	auto_free char *absolute = xasprintf("%s%s", folder, local_file_name(path));
	auto_free char *name = job_name(sources, absolute, folder);
	return add_source(sources, path, name, err);
}

/* Whether a file in a source folder is one that `cee run` itself reads or writes. */
static bool is_not_source(const struct sources *sources, const char *real,
			  const struct strv *test_files)
{
	const struct run_options *options = sources->options;
	auto_free char *output_dir = local_real_folder(options->output_dir);
	bool is_output = *output_dir && slice_starts_with(slice_of(real), output_dir) &&
			 !slice_starts_with(slice_of(sources->root), output_dir);
	return is_output || strv_contains(test_files, real) ||
	       (options->archive && is_same_file(options->archive, real));
}

static int add_folder(struct sources *sources, const char *given, const struct strv *test_files,
		      struct error *err)
{
	auto_strv struct strv files = { 0 };
	auto_free char *folder = local_real_folder(given);
	auto_free char *parent = local_folder_of(folder);
	int rc = local_list_folder(given, &files, err);
	if (rc == 0 && !files.count)
		return error_set(err, ENOENT, "the folder %s holds no file", given);
	for (size_t i = 0; rc == 0 && i < files.count; i++) {
		auto_free char *path = xasprintf("%s%s", folder, files.items[i]);
		auto_free char *real = realpath(path, NULL);
		struct stat status;
		/* When grading, the folder is somebody else's: a link could fetch any file. */
		if (!real || !slice_starts_with(slice_of(real), folder) ||
		    stat(real, &status) < 0) {
			console_note("%s was left out: it links to no file in %s", files.items[i],
				     given);
			continue;
		}
		if (is_not_source(sources, real, test_files))
			continue;
		sources->folder_bytes += (uint64_t)status.st_size;
		if (sources->folder_bytes > LOCAL_MAX_BYTES)
			return error_set(err, EFBIG, "%s holds more than %zu MiB", given,
					 LOCAL_MAX_BYTES / MIB);
		auto_free char *name = job_name(sources, path, parent);
		rc = add_source(sources, path, name, err);
	}
	return rc;
}

static int gather_files(struct sources *sources, const struct strv *test_files, struct error *err)
{
	sources->root = choose_root(sources);
	int rc = 0;
	for (size_t i = 0; rc == 0 && i < sources->named_files.count; i++)
		rc = add_named_file(sources, sources->named_files.items[i], err);
	for (size_t i = 0; rc == 0 && i < sources->folders.count; i++)
		rc = add_folder(sources, sources->folders.items[i], test_files, err);
	return rc;
}

static int choose_language(struct sources *sources, const struct run_languages *candidates,
			   const char *path, struct error *err)
{
	const struct run_options *options = sources->options;
	bool may_ask = !options->json && !options->no_stdin && isatty(STDIN_FILENO) &&
		       isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
	return run_language_choose(candidates, path, may_ask, &sources->language, err);
}

/* Sets the language if the command line tells it by itself. */
static int find_stated_language(struct sources *sources, const cJSON *languages, struct error *err)
{
	const struct run_options *options = sources->options;
	if (options->language) {
		sources->language = run_language_named(languages, options->language);
		return 0;
	}
	struct run_languages all = run_languages_all(languages);
	int rc = options->entry ? choose_language(sources, &all, options->entry, err) : 0;
	const struct strv *files = &sources->named_files;
	for (size_t i = 0; rc == 0 && !sources->language && i < files->count; i++)
		if (!run_language_may_be_data(files->items[i]))
			rc = choose_language(sources, &all, files->items[i], err);
	return rc;
}

static int list_archive_file(void *names, const struct archive_item *item, UNUSED struct error *err)
{
	if (S_ISREG(item->mode))
		strv_add(names, item->path);
	return 0;
}

static int guess_language(struct sources *sources, const cJSON *languages, struct error *err)
{
	const struct run_options *options = sources->options;
	auto_strv struct strv names = { 0 };
	strv_add_all(&names, &sources->names);
	struct archive_options limits = { .max_bytes = LOCAL_MAX_BYTES };
	int rc = options->archive ? archive_walk(buf_slice(&sources->archive), &limits,
						 list_archive_file, &names, err)
				  : 0;
	if (rc < 0)
		return error_wrap(err, rc, "%s", options->archive);
	struct run_languages likely = run_languages_of_project(languages, &names);
	const cJSON *preferred = run_languages_preferred(&likely);
	for (size_t i = 0; preferred && i < names.count; i++)
		if (run_language_has_source(preferred, names.items[i]))
			return choose_language(sources, &likely, names.items[i], err);
	return 0;
}

static int no_language(const struct run_options *options, const cJSON *languages, struct error *err)
{
	auto_strv struct strv ids = { 0 };
	const cJSON *language;
	cJSON_ArrayForEach(language, languages) {
		strv_add(&ids, json_get_text(language, "id", ""));
	}
	auto_free char *known = strv_join(&ids, ", ");
	if (options->language)
		return error_set(err, ENOENT, "the server has no language \"%s\"; it has %s",
				 options->language, known);
	return error_set(err, ENOENT, "cannot tell the language of %s; give --language one of %s",
			 options->paths.count ? options->paths.items[0] : options->archive, known);
}

static size_t find_name(const struct sources *sources, const char *name)
{
	for (size_t i = 0; i < sources->names.count; i++)
		if (strcmp(sources->names.items[i], name) == 0)
			return i;
	return NO_ENTRY;
}

static size_t find_path(const struct sources *sources, const char *path)
{
	for (size_t i = 0; i < sources->paths.count; i++)
		if (is_same_file(sources->paths.items[i], path))
			return i;
	return NO_ENTRY;
}

/* --entry is a path in the job, a path here, a path in the archive, or a new name for one file. */
static int find_given_entry(struct sources *sources, size_t *entry, struct error *err)
{
	const struct run_options *options = sources->options;
	struct slice name = slice_of(options->entry);
	slice_consume(&name, "./");
	*entry = find_name(sources, name.data);
	if (*entry == NO_ENTRY)
		*entry = find_path(sources, options->entry);
	if (*entry != NO_ENTRY || options->archive)
		return 0;
	if (sources->folders.count || sources->names.count != 1)
		return error_set(err, ENOENT, "--entry %s is none of the files", options->entry);
	*entry = 0;
	free(sources->names.items[0]);
	sources->names.items[0] = slice_dup(name);
	return 0;
}

/* NO_ENTRY leaves the choice to the server, which knows main.* and each language's ways. */
static size_t choose_entry(const struct sources *sources)
{
	size_t first = NO_ENTRY;
	size_t source_count = 0;
	for (size_t i = 0; i < sources->names.count; i++)
		if (run_language_has_source(sources->language, sources->names.items[i]) &&
		    source_count++ == 0)
			first = i;
	bool first_is_named = first != NO_ENTRY &&
			      strv_contains(&sources->named_files, sources->paths.items[first]);

	size_t by_name = find_name(sources, json_get_text(sources->language, "filename", ""));
	if (by_name != NO_ENTRY &&
	    (!first_is_named ||
	     strv_contains(&sources->named_files, sources->paths.items[by_name]))) {
		if (first_is_named && by_name != first)
			console_note("the entry point is %s, because of its name",
				     sources->paths.items[by_name]);
		return by_name;
	}
	if (first_is_named || (source_count == 1 && !sources->options->archive))
		return first;
	/* Such as a script with no extension. */
	bool leader_is_code = !has_own_commands(sources->options) && leading_file(sources);
	return leader_is_code ? 0 : NO_ENTRY;
}

static bool has_test_with_files(const cJSON *request)
{
	const cJSON *test, *tests = json_get(request, "tests");
	cJSON_ArrayForEach(test, tests) {
		if (json_get(test, "files"))
			return true;
	}
	return false;
}

/*
 * Without `entry`, the server saves `code` under the language's file name. That suits a file that
 * nothing else can refer to, also on a server that lacks `entry`, and one that the language's
 * tools would not know by its extension.
 */
static bool must_keep_name(const cJSON *request, const struct sources *sources, const char *name)
{
	const struct run_options *options = sources->options;
	if (options->entry)
		return true;
	if (strcmp(name, json_get_text(sources->language, "filename", "")) == 0)
		return false;
	bool is_alone = sources->names.count == 1 && !sources->folders.count && !options->archive &&
			!options->keeps_names && !options->compile_only.count &&
			!has_test_with_files(request);
	return has_own_commands(options) ||
	       (!is_alone && run_language_knows_extension(sources->language, name));
}

static int add_files(cJSON *request, struct sources *sources, struct error *err)
{
	size_t entry = NO_ENTRY;
	int rc = 0;
	if (sources->options->entry)
		rc = find_given_entry(sources, &entry, err);
	else
		entry = choose_entry(sources);
	if (entry != NO_ENTRY && must_keep_name(request, sources, sources->names.items[entry]))
		json_add_text(request, "entry", sources->names.items[entry]);
	else if (sources->options->entry)
		json_add_text(request, "entry", sources->options->entry);

	bool has_others = sources->names.count > (entry != NO_ENTRY);
	cJSON *files = has_others ? cJSON_AddObjectToObject(request, "files") : NULL;
	for (size_t i = 0; rc == 0 && i < sources->names.count; i++) {
		const char *path = sources->paths.items[i];
		rc = i == entry ? local_add_file(request, "code", path, err)
				: local_add_file(files, sources->names.items[i], path, err);
	}
	return rc;
}

int run_sources_add(cJSON *request, const struct run_options *options, const cJSON *languages,
		    const struct strv *test_files, struct error *err)
{
	CLEANUP(sources_free) struct sources sources = { .options = options };
	for (size_t i = 0; i < options->paths.count; i++) {
		const char *path = options->paths.items[i];
		if (access(path, F_OK) < 0)
			return error_errno(err, "cannot read %s", path);
		strv_add(local_is_folder(path) ? &sources.folders : &sources.named_files, path);
	}
	int rc = find_stated_language(&sources, languages, err);
	if (rc == 0)
		rc = gather_files(&sources, test_files, err);
	if (rc == 0 && options->archive)
		rc = io_read_file(options->archive, LOCAL_MAX_BYTES, &sources.archive, err);
	if (rc == 0 && !sources.language && !options->language)
		rc = guess_language(&sources, languages, err);
	if (rc < 0)
		return rc;
	if (!sources.language)
		return no_language(options, languages, err);

	json_add_text(request, "language", json_get_text(sources.language, "id", ""));
	if (options->archive)
		json_add_base64(cJSON_AddObjectToObject(request, "archive"), "base64",
				buf_slice(&sources.archive));
	return add_files(request, &sources, err);
}
