/* The checks of `cee doctor`. Each reports at least one finding, and changes nothing. */
#pragma once

#include "config/language.h"
#include "config/settings.h"

struct doctor {
	const struct settings *settings;
	/* Empty if languages.json is at fault. */
	struct languages languages;
	/* The check that is running. */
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

/* doctor_worker.c */
void doctor_check_cgroups(struct doctor *doctor);
void doctor_check_docker(struct doctor *doctor);
void doctor_check_images(struct doctor *doctor);

/* doctor_store.c */
void doctor_check_redis(struct doctor *doctor);
void doctor_check_postgres(struct doctor *doctor);

/* doctor_job.c */
void doctor_check_job(struct doctor *doctor);

/* doctor_front.c */
void doctor_check_nginx(struct doctor *doctor);
void doctor_check_sockets(struct doctor *doctor);
void doctor_check_selinux(struct doctor *doctor);
