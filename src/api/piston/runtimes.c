#include "api/piston/runtimes.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

/* Clients parse it as a semantic version, which has no leading zeroes. */
static struct version_number in_three_parts(struct version_number version)
{
	int64_t parts[3] = { 0 };
	struct slice rest = slice_of(version.text);
	struct slice part;
	for (size_t i = 0; i < ARRAY_SIZE(parts) && slice_split(&rest, '.', &part); i++)
		slice_to_int(part, 0, INT32_MAX / 10, &parts[i]);
	snprintf(version.text, sizeof(version.text), "%d.%d.%d", (int)parts[0], (int)parts[1],
		 (int)parts[2]);
	return version;
}

static bool runtime_at(const struct piston_catalogue *catalogue, size_t index,
		       struct piston_runtime *out)
{
	const struct id_row *row = &catalogue->table->rows[index];
	const struct language *language = runnable_language(row, catalogue->announced);
	if (!language)
		return false;
	*out = (struct piston_runtime){
		.row = row->json,
		.name = json_get_text(row->json, "name", language->id),
		.language = language,
		.version = in_three_parts(runnable_version(language, catalogue->announced)),
	};
	return true;
}

static bool is_called(const cJSON *row, const char *name)
{
	const cJSON *alias;
	cJSON_ArrayForEach(alias, json_get(row, "aliases"))
		if (cJSON_IsString(alias) && strcmp(alias->valuestring, name) == 0)
			return true;
	return *name && strcmp(json_get_text(row, "name", ""), name) == 0;
}

/* Whether a range such as "2", "2.7.18" or "^2.7" admits only the row's refused major version. */
static bool is_refused(const cJSON *row, const char *version)
{
	const char *major = json_get_text(row, "refused_major", NULL);
	struct slice rest = slice_of(version + strspn(version, "^~=v "));
	return major && !slice_contains(rest, '|') && slice_consume(&rest, major) &&
	       (!rest.len || slice_starts_with(rest, "."));
}

bool piston_find_runtime(const struct piston_catalogue *catalogue, const char *name,
			 const char *version, struct piston_runtime *out)
{
	bool found = false;
	for (size_t i = 0; i < catalogue->table->count; i++) {
		const cJSON *row = catalogue->table->rows[i].json;
		struct piston_runtime runtime;
		if (!is_called(row, name) || is_refused(row, version) ||
		    !runtime_at(catalogue, i, &runtime))
			continue;
		bool is_exact = strcmp(version, runtime.version.text) == 0 ||
				strcmp(version, json_get_text(row, "piston_version", "-")) == 0;
		if (!found || is_exact)
			*out = runtime;
		found = true;
		if (is_exact)
			break;
	}
	return found;
}

cJSON *piston_list_runtimes(const struct piston_catalogue *catalogue)
{
	cJSON *list = cJSON_CreateArray();
	for (size_t i = 0; i < catalogue->table->count; i++) {
		struct piston_runtime runtime;
		if (!runtime_at(catalogue, i, &runtime))
			continue;
		cJSON *entry = json_append_object(list);
		json_add_text(entry, "language", runtime.name);
		json_add_text(entry, "version", runtime.version.text);
		const cJSON *aliases = json_get(runtime.row, "aliases");
		cJSON_AddItemToObject(entry, "aliases",
				      cJSON_IsArray(aliases) ? cJSON_Duplicate(aliases, true)
							     : cJSON_CreateArray());
		const char *package = json_get_text(runtime.row, "runtime", NULL);
		if (package)
			json_add_text(entry, "runtime", package);
	}
	return list;
}

cJSON *piston_list_packages(const struct piston_catalogue *catalogue)
{
	cJSON *list = cJSON_CreateArray();
	auto_strv struct strv listed = { 0 };
	for (size_t i = 0; i < catalogue->table->count; i++) {
		struct piston_runtime runtime;
		if (!runtime_at(catalogue, i, &runtime))
			continue;
		const char *package = json_get_text(runtime.row, "runtime", runtime.name);
		auto_free char *key = xasprintf("%s %s", package, runtime.version.text);
		if (strv_contains(&listed, key))
			continue;
		strv_add(&listed, key);
		cJSON *entry = json_append_object(list);
		json_add_text(entry, "language", package);
		json_add_text(entry, "language_version", runtime.version.text);
		cJSON_AddTrueToObject(entry, "installed");
	}
	return list;
}
