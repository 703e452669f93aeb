/* The check of every fuzzer that makes a spec of a request. */
#pragma once

#include <assert.h>

#include "job/spec_format.h"

/* A worker must be able to read whatever the API accepts. */
static inline void check_spec_decodes(const struct job_spec *spec)
{
	auto_buf struct buf stored = { 0 };
	spec_encode(&stored, spec);
	auto_spec struct job_spec decoded = { 0 };
	assert(spec_decode(buf_slice(&stored), &decoded, NULL) == 0);
}
