#include "job/limits.h"

#include <assert.h>
#include <stddef.h>
#include <sys/param.h>

/* 128 TiB, which is all that a process has. */
#define MAX_ADDRESS_SPACE_MB (INT64_C(1) << 27)

#define FIELD(name) #name, offsetof(struct limits, name)

/* Stored specs hold these names. */
static const struct {
	const char *name;
	size_t offset;
} fields[] = {
	{ FIELD(wall_ms) },    { FIELD(memory_mb) },	    { FIELD(stack_mb) },
	{ FIELD(cpu_ms) },     { FIELD(output_bytes) },	    { FIELD(processes) },
	{ FIELD(file_bytes) }, { FIELD(address_space_mb) },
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

struct limits limits_ceiling(const struct language *language, const struct settings *settings)
{
	return (struct limits){
		.wall_ms = language->max_timeout_ms,
		.memory_mb = language->max_memory_mb,
		.stack_mb = MAX(language->max_memory_mb, language->stack_mb),
		.cpu_ms = language->max_timeout_ms,
		.output_bytes = settings->max_judged_output_mb * (int64_t)MIB,
		.processes = settings->docker_pids_limit,
		.file_bytes = language->tmpfs_mb * (int64_t)MIB,
		.address_space_mb = MAX_ADDRESS_SPACE_MB,
	};
}

void limits_allow_live_input(struct limits *ceiling, const struct settings *settings)
{
	ceiling->wall_ms = MAX(ceiling->wall_ms, settings->interactive_timeout_ms);
}

struct limits limits_compile(const struct language *language, const struct settings *settings)
{
	/* Most compilations need far less than their limit, so a small worker still takes them. */
	return (struct limits){ .wall_ms = language->compile_timeout_ms,
				.memory_mb = MIN(language->compile_memory_mb,
						 settings->worker_memory_mb),
				.stack_mb = language->stack_mb };
}

void limits_clamp(struct limits *limits, const struct limits *ceiling)
{
	for (size_t i = 0; i < LIMIT_COUNT; i++)
		*limit_at(limits, i) = MIN(limit_value(limits, i), limit_value(ceiling, i));
}
