#include "job/limits.h"

#include <assert.h>
#include <stddef.h>
#include <sys/param.h>

#define FIELD(name) #name, offsetof(struct limits, name)

/* Stored specs hold these names. */
static const struct {
	const char *name;
	size_t offset;
} fields[] = {
	{ FIELD(wall_ms) },
	{ FIELD(memory_mb) },
	{ FIELD(stack_mb) },
};
static_assert(ARRAY_SIZE(fields) == LIMIT_COUNT, "every limit has a name");

const char *limit_name(size_t index)
{
	return fields[index].name;
}

int64_t *limit_at(struct limits *limits, size_t index)
{
	return (int64_t *)((char *)limits + fields[index].offset);
}

int64_t limit_value(const struct limits *limits, size_t index)
{
	return *(const int64_t *)((const char *)limits + fields[index].offset);
}

struct limits limits_default(const struct language *language)
{
	return (struct limits){ .wall_ms = language->timeout_ms,
				.memory_mb = language->memory_mb,
				.stack_mb = language->stack_mb };
}

struct limits limits_ceiling(const struct language *language)
{
	return limits_default(language);
}

struct limits limits_compile(const struct language *language)
{
	return (struct limits){ .wall_ms = language->compile_timeout_ms,
				.memory_mb = language->compile_memory_mb,
				.stack_mb = language->stack_mb };
}

void limits_clamp(struct limits *limits, const struct limits *ceiling)
{
	for (size_t i = 0; i < LIMIT_COUNT; i++)
		*limit_at(limits, i) = MIN(limit_value(limits, i), limit_value(ceiling, i));
}
