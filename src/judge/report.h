/* A report of unit tests in JUnit's XML, which a run wrote and so may have forged. */
#pragma once

#include "job/result/result.h"

/* For all of a run's report files together. */
#define REPORT_MAX_FILES 64
#define REPORT_MAX_BYTES (4 * MIB)
#define REPORT_MAX_DEPTH 32

/*
 * Fills `out` from the files that the spec's `report` matched, in the order of their paths, into
 * which it sorts them. If one cannot be read, `out` has its `error` and no case.
 */
void report_read(struct result_files *files, struct report *out);

/* Lets the report decide the verdict of a run that passed no limit. */
void report_judge(const struct report *report, struct run_result *run);
