/* What the fuzzers of Piston's and MCP's requests share. */
#pragma once

#include <assert.h>

#include "api/request_rules.h"
#include "base/json.h"
#include "base/utf8.h"
#include "job/features.h"
#include "spec_check.h"

/* The second language's commands cannot name an entry. */
#define FUZZ_LANGUAGES                                                                             \
	"{\"c\":{\"image\":\"i\",\"filename\":\"m.c\",\"run_command\":\"r\","                      \
	"\"compile_command\":\"cc {entry} {compile_args}\"},"                                      \
	"\"python\":{\"image\":\"i\",\"filename\":\"m.py\",\"run_command\":\"r m.py\"}}"

static inline const struct request_rules *fuzz_rules(void)
{
	static const struct settings settings = { .docker_timeout_ms = 1000,
						  .docker_memory_limit = 64 * MIB,
						  .docker_tmpfs_size_mb = 1,
						  .docker_pids_limit = 8,
						  .worker_memory_mb = 256,
						  .max_output_bytes = 64,
						  .max_judged_output_mb = 1 };
	static struct languages languages;
	static const struct request_rules rules = { &settings, &languages };
	if (!languages.count && languages_parse(SLICE(FUZZ_LANGUAGES), &settings, &languages, NULL))
		abort();
	return &rules;
}

static inline void check_accepted_spec(const struct job_spec *spec)
{
	assert(strv_contains(&spec->features, FEATURE_SPEC));
	check_spec_decodes(spec);
}

static inline void check_is_json(const struct buf *text)
{
	auto_json cJSON *json = NULL;
	assert(json_parse(buf_slice(text), &json, NULL) == 0);
}
