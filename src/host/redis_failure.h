/* Why the private Redis last ended, and how to repair it. */
#pragma once

#include "base/slice.h"
#include "config/settings.h"

enum redis_failure_kind {
	REDIS_FAILURE_OTHER,
	REDIS_FAILURE_DISK_FULL,
	REDIS_FAILURE_DAMAGED_FILE
};

struct redis_failure {
	int64_t unix_us;
	/* In Redis's words. Empty if it was stopped, or ended without a word. */
	char reason[512];
};

/* What a line of Redis's log reports. */
enum redis_failure_kind redis_failure_kind_of(const char *line);

/* The steps of the repair, as one line that the caller frees. Commands are between backticks. */
char *redis_failure_remedy(const struct settings *settings, const struct redis_failure *failure);

/*
 * Opens the file in Redis's folder that keeps the failure for `cee doctor`, and takes its room at
 * once, since the disk may be full by the time it is written. Returns the descriptor.
 */
int redis_failure_open(const struct settings *settings);
void redis_failure_save(int fd, const struct redis_failure *failure);

/* False if no reason is kept. */
bool redis_failure_load(const struct settings *settings, struct redis_failure *out);
