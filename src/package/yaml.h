/* Untrusted YAML, read by libyaml into a JSON tree. */
#pragma once

#include "base/json.h"

#define YAML_MAX_BYTES (256 * KIB)
/* With each alias counted as all that it stands for. */
#define YAML_MAX_VALUES 10000

/*
 * Reads the first document, which must be a map or empty. Every scalar becomes a string, but for
 * YAML's null. Of two equal keys the last wins.
 */
int yaml_read_map(struct slice text, cJSON **out, struct error *err);
