/* The state of `cee doctor`, and how a check prints what it found. */
#pragma once

#include "config/language.h"
#include "config/settings.h"

struct doctor {
	const struct settings *settings;
	/* Empty if languages.json is at fault. */
	struct languages languages;
	/* The name of the check that is running. */
	const char *check;
	size_t faults;
};

void doctor_ok(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2, 3);
void doctor_skip(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2, 3);
/* A warning leaves the exit code at 0. */
void doctor_warn(struct doctor *doctor, const char *remedy, const char *format, ...)
	PRINTF_LIKE(3, 4);
void doctor_fault(struct doctor *doctor, const char *remedy, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Makes a check in a child that has become CEE_USER, whose access is what counts. */
void doctor_as_cee_user(struct doctor *doctor, void (*check)(struct doctor *doctor));
