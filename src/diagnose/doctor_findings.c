#include "diagnose/doctor_findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/process.h"
#include "base/utf8.h"

PRINTF_LIKE(4, 0)
static void report(const struct doctor *doctor, const char *label, const char *remedy,
		   const char *format, va_list args)
{
	char text[2048];
	vsnprintf(text, sizeof(text), format, args);
	auto_buf struct buf line = { 0 };
	utf8_printable(&line, slice_of(text));
	printf("%-5s %-9s %s\n", label, doctor->check, buf_text(&line));
	if (remedy)
		printf("      remedy:   %s\n", remedy);
	fflush(stdout);
}

#define REPORT(label, remedy)                                                                      \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		report(doctor, label, remedy, format, args);                                       \
		va_end(args);                                                                      \
	} while (0)

void doctor_ok(struct doctor *doctor, const char *format, ...)
{
	REPORT("ok", NULL);
}

void doctor_skip(struct doctor *doctor, const char *format, ...)
{
	REPORT("skip", NULL);
}

void doctor_warn(struct doctor *doctor, const char *remedy, const char *format, ...)
{
	REPORT("warn", remedy);
}

void doctor_fault(struct doctor *doctor, const char *remedy, const char *format, ...)
{
	doctor->faults++;
	REPORT("FAIL", remedy);
}

void doctor_as_cee_user(struct doctor *doctor, void (*check)(struct doctor *doctor))
{
	pid_t pid = fork();
	if (pid == 0) {
		struct error err;
		doctor->faults = 0;
		if (process_drop_privileges(doctor->settings->cee_user, &err) < 0)
			doctor_skip(doctor, "%s", err.message);
		else
			check(doctor);
		_exit((int)doctor->faults);
	}
	int status = 0;
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || !WIFEXITED(status))
		doctor_fault(doctor, "run cee doctor again", "the check did not finish");
	else
		doctor->faults += (size_t)WEXITSTATUS(status);
}
