#include "api/judge0/language.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

#define VERSION_MARK "{version}"

void judge0_languages_free(struct judge0_languages *languages)
{
	announced_languages_free(&languages->announced);
}

static const cJSON *first_id(const struct id_row *row)
{
	const cJSON *ids = json_get(row->json, "ids");
	return cJSON_IsArray(ids) ? ids->child : NULL;
}

static bool has_id(const struct id_row *row, int64_t id)
{
	int64_t listed;
	for (const cJSON *item = first_id(row); item; item = item->next)
		if (json_to_int(item, &listed) == 0 && listed == id)
			return true;
	return false;
}

static void write_name(struct judge0_language *language,
		       const struct announced_languages *announced)
{
	const char *name = json_get_text(language->row, "name", language->runs_on->name);
	const char *mark = strstr(name, VERSION_MARK);
	if (mark)
		snprintf(language->name, sizeof(language->name), "%.*s%s%s", (int)(mark - name),
			 name, runnable_version(language->runs_on, announced).text,
			 mark + strlen(VERSION_MARK));
	else
		snprintf(language->name, sizeof(language->name), "%s", name);
}

bool judge0_language_find(const struct judge0_languages *languages, int64_t id,
			  struct judge0_language *out)
{
	for (size_t i = 0; i < languages->table->count; i++) {
		const struct id_row *row = &languages->table->rows[i];
		const struct language *runs_on =
			has_id(row, id) ? runnable_language(row, &languages->announced) : NULL;
		if (!runs_on)
			continue;
		const char *file = json_get_text(row->json, "file", NULL);
		*out = (struct judge0_language){
			.id = id,
			.row = row->json,
			.runs_on = runs_on,
			.file = file,
			.compile_command =
				file ? json_get_text(row->json, "compile", runs_on->compile_command)
				     : "",
			.run_command =
				file ? json_get_text(row->json, "run", runs_on->run_command) : "",
		};
		write_name(out, &languages->announced);
		return true;
	}
	return false;
}

static int compare_languages(const void *a, const void *b)
{
	const struct judge0_language *one = a, *other = b;
	int order = strcmp(one->name, other->name);
	return order ? order : (one->id > other->id) - (one->id < other->id);
}

struct judge0_language *judge0_languages_list(const struct judge0_languages *languages,
					      size_t *count)
{
	struct judge0_language *list = xcalloc(1, sizeof(*list));
	*count = 0;
	for (size_t i = 0; i < languages->table->count; i++) {
		const struct id_row *row = &languages->table->rows[i];
		for (const cJSON *item = first_id(row); item; item = item->next) {
			int64_t id;
			if (json_to_int(item, &id) == 0 &&
			    judge0_language_find(languages, id, &list[*count]) &&
			    list[*count].row == row->json)
				list = xreallocarray(list, ++*count + 1, sizeof(*list));
		}
	}
	qsort(list, *count, sizeof(*list), compare_languages);
	return list;
}

cJSON *judge0_language_to_json(const struct judge0_language *language)
{
	cJSON *json = cJSON_CreateObject();
	json_add_int(json, "id", language->id);
	json_add_text(json, "name", language->name);
	return json;
}
