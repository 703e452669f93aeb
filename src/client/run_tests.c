#include "client/run_tests.h"

#include <string.h>

#include "base/alloc.h"
#include "client/local_files.h"

/* The first that exists is taken. */
static const char *const input_endings[] = { ".in", ".IN", NULL };
static const char *const answer_endings[] = { ".ans", ".out", ".ANS", ".OUT", NULL };
static const char *const files_endings[] = { ".files/", NULL };

struct test_reader {
	cJSON *tests;
	struct strv *used;
	bool folder_has_pair;
	/* The first half of a pair that was found alone, if its message is not empty. */
	struct error half_pair;
};

/* The path that `stem` has with one of the endings, or NULL. Caller frees. */
static char *find_with_ending(const char *stem, const char *const *endings)
{
	for (; *endings; endings++) {
		auto_free char *path = xasprintf("%s%s", stem, *endings);
		if (access(path, F_OK) == 0)
			return TAKE_PTR(path);
	}
	return NULL;
}

static bool has_ending(const char *path, const char *const *endings)
{
	while (*endings && !slice_ends_with(slice_of(path), *endings))
		endings++;
	return *endings;
}

static int add_file(struct test_reader *reader, cJSON *object, const char *name, const char *path,
		    struct error *err)
{
	char *real = realpath(path, NULL);
	if (real)
		strv_push(reader->used, real);
	return local_add_file(object, name, path, err);
}

static int add_own_files(struct test_reader *reader, cJSON *test, const char *stem,
			 struct error *err)
{
	auto_free char *folder = find_with_ending(stem, files_endings);
	auto_strv struct strv names = { 0 };
	int rc = folder ? local_list_folder(folder, &names, err) : 0;
	cJSON *files = names.count ? cJSON_AddObjectToObject(test, "files") : NULL;
	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		auto_free char *path = xasprintf("%s%s", folder, names.items[i]);
		rc = add_file(reader, files, names.items[i], path, err);
	}
	return rc;
}

static bool has_test(const cJSON *tests, const char *name)
{
	const cJSON *test;
	cJSON_ArrayForEach(test, tests) {
		if (strcmp(json_get_text(test, "name", ""), name) == 0)
			return true;
	}
	return false;
}

static int add_test(struct test_reader *reader, const char *name, const char *stem,
		    const char *input, struct error *err)
{
	auto_free char *answer = find_with_ending(stem, answer_endings);
	if (!answer && !*reader->half_pair.message)
		error_format(&reader->half_pair, "%s has no %s.out or %s.ans", input, stem, stem);
	reader->folder_has_pair |= answer != NULL;
	/* A folder may be named twice, or also be below another that is named. */
	if (!answer || has_test(reader->tests, name))
		return 0;
	cJSON *test = json_append_object(reader->tests);
	json_add_text(test, "name", name);
	int rc = add_file(reader, test, "stdin", input, err);
	if (rc == 0)
		rc = add_file(reader, test, "expected_stdout", answer, err);
	return rc < 0 ? rc : add_own_files(reader, test, stem, err);
}

/* In a subfolder with no input at all, such as a build's, NAME.out is not taken for an answer. */
static bool is_among_tests(const struct strv *files, const char *file)
{
	size_t folder_len = (size_t)(local_file_name(file) - file);
	for (size_t i = 0; folder_len && i < files->count; i++) {
		const char *other = files->items[i];
		if (strncmp(other, file, folder_len) == 0 && !strchr(other + folder_len, '/') &&
		    has_ending(other, input_endings))
			return true;
	}
	return !folder_len;
}

/* Takes one of a folder's `files`. A test's name is `prefix` and its path from the folder. */
static int take_file(struct test_reader *reader, const char *folder, const char *prefix,
		     const struct strv *files, const char *file, struct error *err)
{
	const char *own_files = strstr(file, files_endings[0]);
	const char *ending = own_files ? own_files : strrchr(local_file_name(file), '.');
	if (!ending)
		return 0;
	auto_free char *path = xasprintf("%s%s", folder, file);
	auto_free char *stem = xasprintf("%s%.*s", folder, (int)(ending - file), file);
	if (!own_files && has_ending(file, input_endings)) {
		auto_free char *name = xasprintf("%s%s", prefix, stem + strlen(folder));
		return add_test(reader, name, stem, path, err);
	}
	bool is_answer = has_ending(file, answer_endings) &&
			 strcmp(local_file_name(file), "a.out") != 0 && is_among_tests(files, file);
	auto_free char *input = find_with_ending(stem, input_endings);
	if ((own_files || is_answer) && !input && !*reader->half_pair.message)
		error_format(&reader->half_pair, "%s has no %s.in", path, stem);
	return 0;
}

static int add_folder(struct test_reader *reader, const char *given, const char *prefix,
		      struct error *err)
{
	auto_strv struct strv files = { 0 };
	auto_free char *folder =
		xasprintf("%s%s", given, slice_ends_with(slice_of(given), "/") ? "" : "/");
	int rc = local_list_folder(given, &files, err);
	reader->folder_has_pair = false;
	for (size_t i = 0; rc == 0 && i < files.count; i++)
		rc = take_file(reader, folder, prefix, &files, files.items[i], err);
	if (rc < 0)
		return rc;
	const char *half_pair = reader->half_pair.message;
	if (!reader->folder_has_pair)
		return error_set(err, ENOENT, "%s holds no NAME.in with a NAME.out or NAME.ans%s%s",
				 given, *half_pair ? ": " : "", half_pair);
	return *half_pair ? error_set(err, ENOENT, "%s", half_pair) : 0;
}

/* The length of the deepest folder that holds all of `folders`, each of which ends in a slash. */
static size_t common_folder_len(const struct strv *folders)
{
	const char *first = folders->items[0];
	size_t len = strlen(first);
	for (size_t i = 1; i < folders->count; i++)
		while (len &&
		       (first[len - 1] != '/' || strncmp(first, folders->items[i], len) != 0))
			len--;
	return len;
}

int run_tests_add(cJSON *request, const struct run_options *options, struct strv *used,
		  struct error *err)
{
	if (!run_options_have_tests(options))
		return 0;
	struct test_reader reader = { cJSON_AddArrayToObject(request, "tests"), used };
	if (options->expected_output) {
		cJSON *test = json_append_object(reader.tests);
		json_add_text(test, "name", local_file_name(options->expected_output));
		return add_file(&reader, test, "expected_stdout", options->expected_output, err);
	}
	/* Tests are named from the folder that holds them all, so that no two share a name. */
	const struct strv *given = &options->test_dirs;
	auto_strv struct strv real = { 0 };
	for (size_t i = 0; i < given->count; i++)
		strv_push(&real, local_real_folder(given->items[i]));
	size_t common_len = common_folder_len(&real);
	int rc = 0;
	for (size_t i = 0; rc == 0 && i < given->count; i++)
		rc = add_folder(&reader, given->items[i], real.items[i] + common_len, err);
	return rc;
}
