#include "api/cee/request/request_limits.h"

#include <assert.h>
#include <inttypes.h>

/* With a CPU limit and no wall limit, a run may wait this much beside its computing. */
#define WALL_PER_CPU 3
#define WALL_EXTRA_MS 1000

/* In the order of limit_at(). */
static const char *const names[] = {
	"timeout_ms",	      "memory_mb",     "stack_mb",	 "cpu_time_ms",
	"output_limit_bytes", "max_processes", "max_file_bytes", "address_space_mb",
};
static_assert(ARRAY_SIZE(names) == LIMIT_COUNT, "every limit has a field");

static int read_limit(struct request_reader *reader, const cJSON *object, const char *prefix,
		      size_t index, struct limits *asked)
{
	const cJSON *given = json_get(object, names[index]);
	if (!given)
		return 0;
	struct field_name name = field_name("%s%s", prefix, names[index]);
	int64_t value = 0;
	int r = field_count(given, name.text, &value, reader->err);
	if (r < 0 || !value)
		return r;
	int64_t ceiling = limit_value(&reader->ceiling, index);
	if (value > ceiling)
		reader_warn(reader, "%s was lowered to %" PRId64 ", the most that is allowed",
			    name.text, ceiling);
	*limit_at(asked, index) = value > ceiling ? ceiling : value;
	return 0;
}

int request_read_limits(struct request_reader *reader, const cJSON *object, const char *prefix,
			struct limits *asked, struct limits *out)
{
	*out = reader->defaults;
	for (size_t i = 0; i < LIMIT_COUNT; i++) {
		int r = read_limit(reader, object, prefix, i, asked);
		if (r < 0)
			return r;
		if (limit_value(asked, i))
			*limit_at(out, i) = limit_value(asked, i);
	}
	if (asked->cpu_ms && !asked->wall_ms && !reader->spec->stdin_open) {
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
