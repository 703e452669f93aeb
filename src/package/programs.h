/* The programs that judging needs: the output validator, and what include/ adds to submissions. */
#pragma once

#include "package/package.h"

/* Of one source file. A larger file is data, and its constants are not replaced. */
#define PROGRAM_MAX_FILE_BYTES (4 * MIB)

/* A program is a file or a folder. Its language and entry are left unset. */
int programs_list_files(struct node *node, const char *name, struct package_files *out,
			struct error *err);

/* -ENOTSUP for more than one output validator. */
int programs_read_validator(struct package *package, struct error *err);
int programs_read_includes(struct package *package, struct error *err);
