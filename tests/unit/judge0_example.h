/* A small engine to read Judge0's requests against: C is 50, Python 71, and a multi-file
 * program 89. */
#pragma once

#include "api/judge0/encoding.h"
#include "api/judge0/request_spec.h"

#define EXAMPLE_LANGUAGES                                                                          \
	"{\"c\":{\"image\":\"i\",\"filename\":\"m.c\",\"compile_command\":\"cc {entry} "           \
	"{compile_args}\",\"run_command\":\"./a.out\",\"max_timeout_ms\":60000,"                   \
	"\"max_memory_mb\":256},\"py\":{\"image\":\"i\",\"filename\":\"m.py\","                    \
	"\"run_command\":\"py m.py\"}}"
#define EXAMPLE_TABLE                                                                              \
	"{\"format\":1,\"languages\":[{\"ids\":[50],\"name\":\"C (GCC {version})\","               \
	"\"file\":\"main.c\",\"runs_on\":[\"c\"]},{\"ids\":[71],\"file\":\"script.py\","           \
	"\"runs_on\":[\"py\"]},{\"ids\":[89],\"runs_on\":[\"c\"]}]}"

static inline void judge0_example_translate(const cJSON *body, bool in_base64,
					    struct judge0_request *request, struct job_spec *spec)
{
	static const struct settings settings = { .docker_timeout_ms = 5000,
						  .docker_memory_limit = 128 * MIB,
						  .docker_tmpfs_size_mb = 1,
						  .docker_pids_limit = 256,
						  .max_judged_output_mb = 8 };
	static struct announced_language announced[] = { { "c", "gcc 14.2.0" }, { "py", "3.13" } };
	static struct languages languages;
	static struct id_table table;
	if (!table.count &&
	    (languages_parse(SLICE(EXAMPLE_LANGUAGES), &settings, &languages, NULL) < 0 ||
	     id_table_parse(SLICE(EXAMPLE_TABLE), &languages, &table, NULL) < 0))
		abort();
	const struct judge0_languages known = { &table, { announced, ARRAY_SIZE(announced) } };
	judge0_request_read(body, &(struct judge0_reading){ &known, in_base64 }, request);
	judge0_request_to_spec(request, &(struct request_rules){ &settings, &languages }, spec);
}
