#include "client/run_language.h"

#include <string.h>
#include <strings.h>

#include "client/local_files.h"

static bool lists(const cJSON *language, const char *field, const char *word,
		  int (*compare)(const char *, const char *))
{
	const cJSON *item, *items = json_get(language, field);
	cJSON_ArrayForEach(item, items) {
		if (word && cJSON_IsString(item) && compare(item->valuestring, word) == 0)
			return true;
	}
	return false;
}

bool run_language_has_source(const cJSON *language, const char *path)
{
	return lists(language, "extensions", strrchr(local_file_name(path), '.'), strcasecmp);
}

bool run_language_knows_extension(const cJSON *language, const char *path)
{
	return lists(language, "extensions", strrchr(local_file_name(path), '.'), strcmp);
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

const cJSON *run_language_of_file(const cJSON *languages, const char *path)
{
	const cJSON *language, *found = NULL;
	cJSON_ArrayForEach(language, languages) {
		if (!run_language_has_source(language, path))
			continue;
		if (json_get_bool(language, "available"))
			return language;
		found = found ? found : language;
	}
	return found;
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

const cJSON *run_language_of_project(const cJSON *languages, const struct strv *paths)
{
	const cJSON *language, *found = NULL;
	size_t heaviest = 0;
	cJSON_ArrayForEach(language, languages) {
		size_t weight = 0;
		for (size_t i = 0; i < paths->count; i++)
			weight += weight_of(language, paths->items[i], paths->count);
		if (weight > heaviest ||
		    (weight && weight == heaviest && !json_get_bool(found, "available"))) {
			heaviest = weight;
			found = language;
		}
	}
	return found;
}
