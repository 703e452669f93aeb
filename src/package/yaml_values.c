#include "package/yaml_values.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "package/content.h"
#include "package/yaml.h"

/* Thousands of tests may each get a copy of a list. */
#define MAX_LIST_BYTES (4 * KIB)
#define MAX_LIST_ITEMS 256

int yaml_read_file(const struct package *package, const struct node *file, cJSON **out,
		   struct error *err)
{
	auto_buf struct buf text = { 0 };
	int rc = content_load_with_constants(package, file, YAML_MAX_BYTES, &text, err);
	if (rc < 0)
		return rc;
	rc = yaml_read_map(buf_slice(&text), out, err);
	auto_free char *path = tree_path(&package->tree, file);
	return rc < 0 ? error_wrap(err, rc, "%s", path) : 0;
}

bool yaml_key_is_known(const char *key, const char *known)
{
	auto_free char *word = xasprintf(" %s ", key);
	return strstr(known, word);
}

void yaml_warn_of_unknown_keys(struct package *package, const char *path, const cJSON *map,
			       const char *known)
{
	for (const cJSON *item = cJSON_IsObject(map) ? map->child : NULL; item; item = item->next) {
		if (!yaml_key_is_known(item->string, known))
			package_warn(package, "%s: the unknown key %s is ignored", path,
				     item->string);
	}
}

int yaml_parse_number(const char *text, double *out)
{
	char *end = NULL;
	double number = text ? strtod(text, &end) : NAN;
	if (isnan(number) || end == text || slice_trim(slice_of(end)).len > 0)
		return -EINVAL;
	*out = number;
	return 0;
}

int yaml_get_text(const cJSON *map, const char *key, const char **out, struct error *err)
{
	const cJSON *value = json_get(map, key);
	if (value && !cJSON_IsString(value))
		return error_set(err, EINVAL, "%s must be a single value", key);
	if (value)
		*out = value->valuestring;
	return 0;
}

int yaml_get_number(const cJSON *map, const char *key, double *out, struct error *err)
{
	const char *text = NULL;
	int rc = yaml_get_text(map, key, &text, err);
	if (text && (yaml_parse_number(text, out) < 0 || !isfinite(*out)))
		return error_set(err, EINVAL, "%s must be a number such as 2 or 1.5, not \"%s\"",
				 key, text);
	return rc;
}

int yaml_get_words(const cJSON *map, const char *key, struct strv *out, struct error *err)
{
	const cJSON *item, *value = json_get(map, key);
	size_t bytes = 0;
	if (cJSON_IsString(value)) {
		auto_free char *copy = xstrdup(value->valuestring);
		bytes = strlen(copy);
		for (char *rest = copy, *word; (word = strsep(&rest, " \t\r\n"));)
			if (*word && bytes <= MAX_LIST_BYTES)
				strv_add(out, word);
	}
	cJSON_ArrayForEach(item, value) {
		if (!cJSON_IsArray(value) || !cJSON_IsString(item))
			return error_set(err, EINVAL, "%s must be text, or a list of texts", key);
		bytes += strlen(item->valuestring);
		strv_add(out, item->valuestring);
	}
	if (bytes > MAX_LIST_BYTES || out->count > MAX_LIST_ITEMS)
		return error_set(err, E2BIG, "%s has more than %d items or %zu bytes", key,
				 MAX_LIST_ITEMS, MAX_LIST_BYTES);
	return 0;
}
