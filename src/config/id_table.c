#include "config/id_table.h"

#include <libgen.h>

#include "base/alloc.h"
#include "base/field.h"
#include "base/io.h"
#include "base/paths.h"

#define TABLE_FORMAT 1
#define TABLE_MAX_ROWS 1024

static int read_row(const cJSON *json, size_t index, const struct languages *languages,
		    struct id_row *out, struct error *err)
{
	struct field_name name = field_name("languages[%zu].runs_on", index);
	auto_strv struct strv ids = { 0 };
	int r = field_list(json_get(json, "runs_on"), name.text, ID_ROW_MAX_LANGUAGES, &ids, err);
	if (r == 0 && !ids.count)
		return error_set(err, EINVAL, "%s must name a language", name.text);
	*out = (struct id_row){ .json = json };
	for (size_t i = 0; r == 0 && i < ids.count; i++) {
		const struct language *language = languages_find(languages, slice_of(ids.items[i]));
		if (language)
			out->languages[out->language_count++] = language;
	}
	return r;
}

int id_table_parse(struct slice text, const struct languages *languages, struct id_table *out,
		   struct error *err)
{
	int r = json_parse(text, &out->json, err);
	if (r < 0)
		return r;
	const cJSON *rows = json_get(out->json, "languages");
	if (json_get_int(out->json, "format", 0) != TABLE_FORMAT || !rows)
		return error_set(err, EINVAL, "it must be {\"format\": %d, \"languages\": [...]}",
				 TABLE_FORMAT);
	r = field_array(rows, "languages", TABLE_MAX_ROWS, err);
	if (r < 0)
		return r;
	out->rows = xcalloc((size_t)cJSON_GetArraySize(rows) + 1, sizeof(*out->rows));
	size_t index = 0;
	for (const cJSON *row = rows->child; row && r == 0; row = row->next) {
		r = read_row(row, index++, languages, &out->rows[out->count], err);
		out->count += r == 0 && out->rows[out->count].language_count;
	}
	return r;
}

static char *table_path(const char *name, const struct settings *settings)
{
	auto_free char *file = xasprintf("compatible/%s.json", name);
	auto_free char *config = xstrdup(settings->languages_config);
	auto_free char *own = xasprintf("%s/%s", dirname(config), file);
	return access(own, F_OK) == 0 ? TAKE_PTR(own) : paths_data(file);
}

int id_table_load(const char *name, const struct settings *settings,
		  const struct languages *languages, struct id_table *out, struct error *err)
{
	auto_free char *path = table_path(name, settings);
	auto_buf struct buf text = { 0 };
	int r = io_read_file(path, LANGUAGES_MAX_BYTES, &text, err);
	if (r < 0)
		return r;
	r = id_table_parse(buf_slice(&text), languages, out, err);
	return r < 0 ? error_wrap(err, r, "%s", path) : 0;
}

void id_table_free(struct id_table *table)
{
	json_free(&table->json);
	free(table->rows);
	*table = (struct id_table){ 0 };
}
