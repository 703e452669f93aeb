/* A comparer of a test's expected output, which may be a blob of any size. */
#pragma once

#include "judge/comparer.h"
#include "worker/sandbox/byte_source.h"

/* Starts zeroed, and must not be moved. */
struct expected_output {
	struct comparer *comparer;
	/* A blob is mapped. The pages that the comparer has passed are given back as it goes. */
	struct byte_source source;
	void *mapping;
};

enum sandbox_status expected_output_open(struct sandbox_connection *sandbox,
					 const struct job_spec *spec, const struct spec_test *test,
					 struct expected_output *out);
void expected_output_close(struct expected_output *expected);
#define auto_expected_output CLEANUP(expected_output_close)
