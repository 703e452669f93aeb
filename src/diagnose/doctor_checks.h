/* The checks of `cee doctor`. Each reports at least one finding, and changes nothing. */
#pragma once

#include "diagnose/doctor_findings.h"

/* doctor_worker.c */
void doctor_check_cgroups(struct doctor *doctor);
void doctor_check_docker(struct doctor *doctor);
void doctor_check_images(struct doctor *doctor);
void doctor_check_workers(struct doctor *doctor);

/* doctor_store.c */
void doctor_check_redis(struct doctor *doctor);
void doctor_check_postgres(struct doctor *doctor);

/* doctor_blobs.c */
void doctor_check_blobs(struct doctor *doctor);

/* doctor_callbacks.c */
void doctor_check_callbacks(struct doctor *doctor);

/* doctor_job.c */
void doctor_check_job(struct doctor *doctor);

/* doctor_api.c */
void doctor_check_nginx(struct doctor *doctor);
void doctor_check_sockets(struct doctor *doctor);
void doctor_check_selinux(struct doctor *doctor);
