/* Everything outside the work folder in which one run could leave something for the next. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The memory that all files of the sandbox take, those of the work folder included. */
uint64_t scratch_file_bytes(void);

/* 0 or a negative errno. */
int scratch_clear(bool spare_tmp);
