#include "client/run_language.h"

#include <string.h>
#include <strings.h>

#include "client/local_files.h"

static bool lists(const cJSON *language, const char *field, const char *word,
		  int (*compare)(const char *, const char *))
{
	const cJSON *item, *items = json_get(language, field);
	cJSON_ArrayForEach(item, items) {
		if (cJSON_IsString(item) && compare(item->valuestring, word) == 0)
			return true;
	}
	return false;
}

const char *run_language_extension(const char *path)
{
	const char *dot = strrchr(local_file_name(path), '.');
	return dot ? dot : "";
}

/* The later in this list, the less a file tells of a project's language. */
static const char *const data_extensions[] = { ".sql", ".txt", ".out" };

/* 0 for a file that is not in the list. */
static size_t data_rank(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(data_extensions); i++)
		if (strcasecmp(run_language_extension(path), data_extensions[i]) == 0)
			return i + 1;
	return 0;
}

bool run_language_may_be_data(const char *path)
{
	return data_rank(path) > 0;
}

bool run_language_has_source(const cJSON *language, const char *path)
{
	return lists(language, "extensions", run_language_extension(path), strcasecmp);
}

bool run_language_knows_extension(const cJSON *language, const char *path)
{
	return lists(language, "extensions", run_language_extension(path), strcmp);
}

/* An older server names no family. */
static const char *family_of(const cJSON *language)
{
	return json_get_text(language, "family", json_get_text(language, "name", ""));
}

bool run_language_same_family(const cJSON *a, const cJSON *b)
{
	return a && b && strcmp(family_of(a), family_of(b)) == 0;
}

const cJSON *run_language_named(const cJSON *languages, const char *name)
{
	const cJSON *language;
	cJSON_ArrayForEach(language, languages) {
		if (strcasecmp(json_get_text(language, "id", ""), name) == 0 ||
		    lists(language, "aliases", name, strcasecmp))
			return language;
	}
	return NULL;
}

struct run_languages run_languages_all(const cJSON *languages)
{
	struct run_languages all = { 0 };
	const cJSON *language;
	cJSON_ArrayForEach(language, languages) {
		if (all.count < RUN_MAX_LANGUAGES)
			all.items[all.count++] = language;
	}
	return all;
}

/* A main file outweighs all other files together, and one at the top all those below. */
static size_t weight_of(const cJSON *language, const char *path, size_t file_count)
{
	const char *name = local_file_name(path);
	if (!run_language_has_source(language, path))
		return 0;
	if (strncasecmp(name, "main.", strlen("main.")) != 0 &&
	    strcmp(name, json_get_text(language, "filename", "")) != 0)
		return 1;
	return name == path ? file_count * file_count : file_count;
}

static struct run_languages heaviest_of(const struct run_languages *languages,
					const struct strv *paths, size_t rank)
{
	struct run_languages found = { 0 };
	size_t heaviest = 1;
	for (size_t at = 0; at < languages->count; at++) {
		const cJSON *language = languages->items[at];
		size_t weight = 0;
		for (size_t i = 0; i < paths->count; i++)
			if (data_rank(paths->items[i]) == rank)
				weight += weight_of(language, paths->items[i], paths->count);
		if (weight > heaviest) {
			heaviest = weight;
			found.count = 0;
		}
		if (weight == heaviest)
			found.items[found.count++] = language;
	}
	return found;
}

struct run_languages run_languages_of_project(const cJSON *languages, const struct strv *paths)
{
	struct run_languages all = run_languages_all(languages);
	struct run_languages found = { 0 };
	for (size_t rank = 0; !found.count && rank <= ARRAY_SIZE(data_extensions); rank++)
		found = heaviest_of(&all, paths, rank);
	return found;
}

const cJSON *run_languages_preferred(const struct run_languages *languages)
{
	for (size_t i = 0; i < languages->count; i++)
		if (json_get_bool(languages->items[i], "available"))
			return languages->items[i];
	return languages->count ? languages->items[0] : NULL;
}
