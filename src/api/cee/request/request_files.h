/* A request's `code`, `files`, `archive` and `entry`, and a test's `files`. */
#pragma once

#include "api/cee/request/request_reader.h"

int request_read_files(struct request_reader *reader);
/* Comes next. A stored problem's files and entry take the place of any that are in their way. */
int request_add_problem_files(struct request_reader *reader);
/* `value` is an object of paths and contents, or NULL. `name` is that field. */
int request_read_file_map(struct request_reader *reader, const cJSON *value, const char *name,
			  struct spec_files *out);
/* Comes last, since the entry depends on the commands, and the archive's room on the tests. */
int request_settle_entry(struct request_reader *reader);
