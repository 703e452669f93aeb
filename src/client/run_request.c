#include "client/run_request.h"

#include <dirent.h>
#include <libgen.h>
#include <poll.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/utf8.h"
#include "client/run_report.h"

/* Only a guard against endless input: the server has the real limit, and names it. */
#define MAX_INPUT_BYTES (256 * MIB)

static const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static bool lists(const cJSON *language, const char *field, const char *word)
{
	const cJSON *item, *items = json_get(language, field);
	cJSON_ArrayForEach(item, items) {
		if (word && cJSON_IsString(item) && strcasecmp(item->valuestring, word) == 0)
			return true;
	}
	return false;
}

static bool is_source(const cJSON *language, const char *path)
{
	return lists(language, "extensions", strrchr(file_name(path), '.'));
}

static bool is_named(const cJSON *language, const char *name)
{
	return strcasecmp(json_get_text(language, "id", ""), name) == 0 ||
	       lists(language, "aliases", name);
}

/* Of several languages with this extension, the first that a worker can run. */
static const cJSON *language_of(const cJSON *languages, const char *path)
{
	const cJSON *language, *found = NULL;
	cJSON_ArrayForEach(language, languages) {
		if (is_source(language, path) && json_get_bool(language, "available"))
			return language;
		if (is_source(language, path) && !found)
			found = language;
	}
	return found;
}

static int choose_language(const struct run_options *options, const cJSON *languages,
			   const cJSON **out, struct error *err)
{
	auto_strv struct strv ids = { 0 };
	const cJSON *language, *found = NULL;
	cJSON_ArrayForEach(language, languages) {
		strv_add(&ids, json_get_text(language, "id", ""));
		if (options->language && is_named(language, options->language))
			found = language;
	}
	for (size_t i = 0; !options->language && !found && i < options->files.count; i++)
		found = language_of(languages, options->files.items[i]);
	*out = found;
	if (found)
		return 0;
	auto_free char *known = strv_join(&ids, ", ");
	if (options->language)
		return error_set(err, ENOENT, "the server has no language \"%s\"; it has %s",
				 options->language, known);
	return error_set(err, ENOENT, "cannot tell the language of %s; give --language one of %s",
			 options->files.items[0], known);
}

static void add_content(cJSON *object, const char *name, struct slice bytes)
{
	if (utf8_valid(bytes))
		json_add_slice(object, name, bytes);
	else
		json_add_base64(cJSON_AddObjectToObject(object, name), "base64", bytes);
}

static int add_file(cJSON *object, const char *name, const char *path, struct error *err)
{
	auto_buf struct buf bytes = { 0 };
	int rc = io_read_file(path, MAX_INPUT_BYTES, &bytes, err);
	if (rc < 0)
		return rc;
	add_content(object, name, buf_slice(&bytes));
	return 0;
}

/* The folder that holds `path`, absolute and with a slash at its end; "" if there is none. */
static char *folder_of(const char *path)
{
	auto_free char *copy = xstrdup(path);
	auto_free char *real = realpath(dirname(copy), NULL);
	return real ? xasprintf("%s/", strcmp(real, "/") == 0 ? "" : real) : xstrdup("");
}

/* A file keeps its path from the entry point's folder, else from here, else just its name. */
static char *job_path(const char *path, const char *entry)
{
	auto_free char *folder = folder_of(path);
	auto_free char *entry_folder = folder_of(entry);
	auto_free char *here = folder_of(".");
	struct slice rest = slice_of(folder);
	if (!slice_consume(&rest, entry_folder) && !slice_consume(&rest, here))
		rest = SLICE("");
	return xasprintf("%.*s%s", SLICE_ARGS(rest), file_name(path));
}

/* The server always starts at the language's file name, so a file of that name comes first. */
static const char *entry_point(const struct strv *paths, const cJSON *language)
{
	const char *first = NULL;
	for (size_t i = 0; !first && i < paths->count; i++) {
		if (is_source(language, paths->items[i]))
			first = paths->items[i];
	}
	first = first ? first : paths->items[0];
	for (size_t i = 0; i < paths->count; i++) {
		const char *path = paths->items[i];
		auto_free char *name = job_path(path, first);
		if (strcmp(name, json_get_text(language, "filename", "")) != 0)
			continue;
		if (path != first)
			run_report_note("the entry point is %s, because of its name", path);
		return path;
	}
	return first;
}

static int add_sources(cJSON *request, const struct strv *paths, const cJSON *language,
		       struct error *err)
{
	const char *entry = entry_point(paths, language);
	int rc = add_file(request, "code", entry, err);
	cJSON *files = paths->count > 1 ? cJSON_AddObjectToObject(request, "files") : NULL;
	for (size_t i = 0; rc == 0 && i < paths->count; i++) {
		const char *path = paths->items[i];
		if (strcmp(path, entry) == 0)
			continue;
		auto_free char *name = job_path(path, entry);
		if (!utf8_valid(slice_of(name)))
			return error_set(err, EINVAL, "the name %s is not UTF-8", path);
		if (json_get(files, name))
			return error_set(err, EEXIST, "two files would both be %s in the job",
					 name);
		rc = add_file(files, name, path, err);
	}
	return rc;
}

static bool exists(const char *stem, const char *extension)
{
	auto_free char *path = xasprintf("%s%s", stem, extension);
	return access(path, F_OK) == 0;
}

/* Adds the test that `file` is the input of, if it is one. Half a pair is an error. */
static int add_test(cJSON *tests, const char *dir, const char *file, struct error *err)
{
	const char *extension = strrchr(file, '.');
	if (!extension || file[0] == '.')
		return 0;
	struct slice name = { file, (size_t)(extension - file) };
	auto_free char *stem = xasprintf("%s/%.*s", dir, SLICE_ARGS(name));
	bool is_answer = strcmp(extension, ".out") == 0 || strcmp(extension, ".ans") == 0;
	if (is_answer && strcmp(file, "a.out") != 0 && !exists(stem, ".in"))
		return error_set(err, ENOENT, "%s/%s has no %s.in", dir, file, stem);
	if (strcmp(extension, ".in") != 0)
		return 0;

	auto_free char *input = xasprintf("%s.in", stem);
	auto_free char *answer = xasprintf("%s%s", stem, exists(stem, ".ans") ? ".ans" : ".out");
	if (!exists(answer, ""))
		return error_set(err, ENOENT, "%s has no %s.out or %s.ans", input, stem, stem);
	cJSON *test = json_append_object(tests);
	json_add_slice(test, "name", name);
	int rc = add_file(test, "stdin", input, err);
	return rc < 0 ? rc : add_file(test, "expected_stdout", answer, err);
}

static int add_tests(cJSON *request, const char *dir, struct error *err)
{
	auto_free struct dirent **entries = NULL;
	int count = scandir(dir, &entries, NULL, versionsort);
	if (count < 0)
		return error_errno(err, "cannot read the tests in %s", dir);
	cJSON *tests = cJSON_AddArrayToObject(request, "tests");
	int rc = 0;
	for (int i = 0; i < count; i++) {
		if (rc == 0)
			rc = add_test(tests, dir, entries[i]->d_name, err);
		free(entries[i]);
	}
	if (rc == 0 && !tests->child)
		return error_set(err, ENOENT, "%s holds no NAME.in with a NAME.out or NAME.ans",
				 dir);
	return rc;
}

static int add_stdin(cJSON *request, struct error *err)
{
	auto_buf struct buf bytes = { 0 };
	int rc;
	/* Some parents hand over a pipe that does not block. */
	while ((rc = io_read_all(STDIN_FILENO, MAX_INPUT_BYTES - bytes.len, &bytes)) == -EAGAIN)
		poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
	/* Under nohup, stdin is open for writing only. */
	if (rc < 0 && rc != -EBADF)
		return error_set(err, rc, "cannot read stdin: %s", strerror(-rc));
	if (bytes.len > 0)
		add_content(request, "stdin", buf_slice(&bytes));
	return 0;
}

static int add_words(cJSON *request, const char *name, const struct strv *words, struct error *err)
{
	cJSON *array = words->count ? cJSON_AddArrayToObject(request, name) : NULL;
	for (size_t i = 0; i < words->count; i++) {
		struct slice word = slice_of(words->items[i]);
		if (!utf8_valid(word))
			return error_set(err, EINVAL, "\"%s\" is not UTF-8", words->items[i]);
		cJSON_AddItemToArray(array, json_text(word));
	}
	return 0;
}

static void add_settings(cJSON *request, const struct run_options *options)
{
	if (options->timeout_ms)
		json_add_int(request, "timeout_ms", options->timeout_ms);
	if (options->memory_mb)
		json_add_int(request, "memory_mb", options->memory_mb);
	if (options->compare)
		json_add_text(request, "compare", options->compare);
	if (options->tolerance >= 0)
		cJSON_AddNumberToObject(request, "tolerance", options->tolerance);
	if (options->stop_on_failure)
		cJSON_AddTrueToObject(request, "stop_on_failure");
	if (!options->json)
		cJSON_AddTrueToObject(request, "live");
}

int run_request_build(const struct run_options *options, const cJSON *languages, cJSON **out,
		      struct error *err)
{
	const cJSON *language;
	int rc = choose_language(options, languages, &language, err);
	if (rc < 0)
		return rc;
	auto_json cJSON *request = cJSON_CreateObject();
	json_add_text(request, "language", json_get_text(language, "id", ""));
	add_settings(request, options);
	rc = add_sources(request, &options->files, language, err);
	if (rc == 0)
		rc = add_words(request, "args", &options->args, err);
	if (rc == 0)
		rc = add_words(request, "output_files", &options->output_globs, err);
	if (rc == 0 && options->tests_dir)
		rc = add_tests(request, options->tests_dir, err);
	else if (rc == 0 && !options->no_stdin && !isatty(STDIN_FILENO))
		rc = add_stdin(request, err);
	if (rc == 0)
		*out = TAKE_PTR(request);
	return rc;
}
