/* Job ids: random UUIDs in lower case. */
#pragma once

#include "base/slice.h"

/* With its NUL. */
#define JOB_ID_SIZE 37

void job_id_generate(char out[JOB_ID_SIZE]);
/* Takes either letter case. False if `text` is no UUID. */
bool job_id_parse(struct slice text, char out[JOB_ID_SIZE]);
