/* What one step of a job may use. */
#pragma once

#include "config/language.h"

/* A field that is 0 sets no limit. The first three are always set. */
struct limits {
	int64_t wall_ms;
	int64_t memory_mb;
	int64_t stack_mb;
};

/* The fields by number, for code that treats them all alike. */
#define LIMIT_COUNT (sizeof(struct limits) / sizeof(int64_t))
const char *limit_name(size_t index);
int64_t *limit_at(struct limits *limits, size_t index);
int64_t limit_value(const struct limits *limits, size_t index);

/* Those of a run that asks for nothing. */
struct limits limits_default(const struct language *language);
/* The most that a run may ask for. */
struct limits limits_ceiling(const struct language *language);
/* Those of the language's compiler. */
struct limits limits_compile(const struct language *language);

/* Lowers each field to its ceiling. */
void limits_clamp(struct limits *limits, const struct limits *ceiling);
