/*
 * Typed values from a package's YAML files. Each function leaves `*out` alone if the key is
 * absent, and names the key if its value is of the wrong kind.
 */
#pragma once

#include "package/package.h"

/* Reads a YAML file. An error names it. */
int keys_read_file(const struct package *package, const struct node *file, cJSON **out,
		   struct error *err);
/* `known` holds names with a space before and after each. */
void keys_warn_of_unknown(struct package *package, const char *path, const cJSON *map,
			  const char *known);

/* A number as the format writes it, infinity too. -EINVAL for all else. */
int keys_parse_number(const char *text, double *out);
/* A finite number. */
int keys_number(const cJSON *map, const char *key, double *out, struct error *err);
int keys_text(const cJSON *map, const char *key, const char **out, struct error *err);
/* Adds the items of a list, or the words of a string. */
int keys_words(const cJSON *map, const char *key, struct strv *out, struct error *err);
