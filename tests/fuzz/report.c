/* A report of unit tests. It keeps to its caps, and only one with a passed case leaves a run `ok`.
 */
#include <assert.h>

#include "base/utf8.h"
#include "fuzz.h"
#include "judge/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(result_files_free) struct result_files files = { 0 };
	buf_add(&result_files_add(&files, "report.xml")->content, data, size);
	CLEANUP(report_free) struct report report = { 0 };
	report_read(&files, &report);
	for (size_t i = 0; i < report.count; i++) {
		assert(report.cases[i].message.len <= RESULT_MAX_MESSAGE_BYTES);
		assert(utf8_valid(buf_slice(&report.cases[i].message)));
		assert(report.cases[i].wall_ns >= 0);
	}
	struct run_result run = { .verdict = VERDICT_OK };
	report_judge(&report, &run);
	assert((run.verdict == VERDICT_OK) ==
	       (report_count(&report, VERDICT_OK) && !report_count(&report, VERDICT_WRONG_ANSWER)));
	return 0;
}
