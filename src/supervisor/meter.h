/*
 * The peak memory of a program of several processes. The kernel keeps only the peak of the
 * largest one, so their sum is sampled.
 */
#pragma once

#include <stdint.h>

struct meter {
	int64_t next_sample_ms;
	uint64_t last_bytes;
	uint64_t peak_bytes;
};

void meter_start(struct meter *meter);
/* Takes a sample if one is due. */
void meter_update(struct meter *meter);
