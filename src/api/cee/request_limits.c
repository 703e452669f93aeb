#include "api/cee/request_limits.h"

#include <assert.h>
#include <inttypes.h>
#include <stddef.h>

/* With a CPU limit and no wall limit, a run may wait this much beside its computing. */
#define WALL_PER_CPU 3
#define WALL_EXTRA_MS 1000

static const struct limit_field {
	const char *name;
	size_t offset;
} fields[] = {
	{ "timeout_ms", offsetof(struct limits, wall_ms) },
	{ "memory_mb", offsetof(struct limits, memory_mb) },
	{ "stack_mb", offsetof(struct limits, stack_mb) },
	{ "cpu_time_ms", offsetof(struct limits, cpu_ms) },
	{ "output_limit_bytes", offsetof(struct limits, output_bytes) },
	{ "max_processes", offsetof(struct limits, processes) },
	{ "max_file_bytes", offsetof(struct limits, file_bytes) },
	{ "address_space_mb", offsetof(struct limits, address_space_mb) },
};
static_assert(ARRAY_SIZE(fields) == LIMIT_COUNT, "every limit has a field");

static int64_t *field_in(struct limits *limits, const struct limit_field *field)
{
	return (int64_t *)((char *)limits + field->offset);
}

static int read_limit(struct request_reader *reader, const cJSON *object, const char *prefix,
		      const struct limit_field *field, struct limits *asked)
{
	struct field_name name = field_name("%s%s", prefix, field->name);
	int64_t value = 0;
	int r = field_count(json_get(object, field->name), name.text, &value, reader->err);
	if (r < 0 || !value)
		return r;
	int64_t ceiling = *field_in(&reader->ceiling, field);
	if (value > ceiling)
		reader_warn(reader, "%s was lowered to %" PRId64 ", the most that is allowed",
			    name.text, ceiling);
	*field_in(asked, field) = value > ceiling ? ceiling : value;
	return 0;
}

int request_read_limits(struct request_reader *reader, const cJSON *object, const char *prefix,
			struct limits *asked, struct limits *out)
{
	*out = limits_default(reader->language);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		int r = read_limit(reader, object, prefix, &fields[i], asked);
		if (r < 0)
			return r;
		if (*field_in(asked, &fields[i]))
			*field_in(out, &fields[i]) = *field_in(asked, &fields[i]);
	}
	if (asked->cpu_ms && !asked->wall_ms) {
		out->wall_ms = WALL_PER_CPU * asked->cpu_ms + WALL_EXTRA_MS;
		if (out->wall_ms > reader->ceiling.wall_ms)
			reader_warn(reader,
				    "timeout_ms, which follows from cpu_time_ms, was lowered to "
				    "%" PRId64 ", the most that is allowed",
				    reader->ceiling.wall_ms);
	}
	limits_clamp(out, &reader->ceiling);
	return 0;
}
