/* What one step of a job may use. */
#pragma once

#include "config/language.h"

struct limits {
	/* These three are always set. */
	int64_t wall_ms;
	int64_t memory_mb;
	int64_t stack_mb;

	/* For these, 0 leaves only the operator's own bounds. */
	int64_t cpu_ms;
	/* Of stdout and stderr together. */
	int64_t output_bytes;
	/* Threads count too. */
	int64_t processes;
	/* Of each file. */
	int64_t file_bytes;
	/* Of each process. */
	int64_t address_space_mb;
};

/* The fields by number, for code that treats them all alike. */
#define LIMIT_COUNT (sizeof(struct limits) / sizeof(int64_t))
const char *limit_name(size_t index);
int64_t *limit_at(struct limits *limits, size_t index);
int64_t limit_value(const struct limits *limits, size_t index);

/* Those of a run that asks for nothing. */
struct limits limits_default(const struct language *language);
/* The most that a run may ask for. */
struct limits limits_ceiling(const struct language *language, const struct settings *settings);
/* Raises a ceiling's wall limit, for a job that takes live input. */
void limits_allow_live_input(struct limits *ceiling, const struct settings *settings);
/* Those of the language's compiler. */
struct limits limits_compile(const struct language *language, const struct settings *settings);

/* Lowers each field to its ceiling. */
void limits_clamp(struct limits *limits, const struct limits *ceiling);
