/*
 * Typed values from a package's YAML files. Each function leaves `*out` alone if the key is
 * absent, and names the key if its value is of the wrong kind.
 */
#pragma once

#include "package/package.h"

/* Reads a YAML file. An error names it. */
int yaml_read_file(const struct package *package, const struct node *file, cJSON **out,
		   struct error *err);
/* For both, `known` holds names with a space before and after each. */
bool yaml_key_is_known(const char *key, const char *known);
void yaml_warn_of_unknown_keys(struct package *package, const char *path, const cJSON *map,
			       const char *known);

/* A number as the format writes it, infinity too. -EINVAL for all else. */
int yaml_parse_number(const char *text, double *out);
/* A finite number. */
int yaml_get_number(const cJSON *map, const char *key, double *out, struct error *err);
int yaml_get_text(const cJSON *map, const char *key, const char **out, struct error *err);
/* Adds the items of a list, or the words of a string. */
int yaml_get_words(const cJSON *map, const char *key, struct strv *out, struct error *err);
