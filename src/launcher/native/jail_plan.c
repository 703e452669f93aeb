#include "launcher/native/jail_plan.h"

#include <string.h>

void jail_must(const struct jail *jail, long result, const char *step)
{
	if (result >= 0)
		return;
	struct jail_failure report = { .code = errno };
	memcpy(report.step, step, strnlen(step, sizeof(report.step) - 1));
	_exit(write(jail->report_fd, &report, sizeof(report)) < 0 ? 2 : 1);
}
