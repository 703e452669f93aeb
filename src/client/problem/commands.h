/* `cee problem` and `cee judge`. Each prints its own failures, and returns the exit status. */
#pragma once

#include "client/problem/options.h"

int problem_command_add(const struct problem_options *options);
int problem_command_verify(const struct problem_options *options);
int problem_command_list(const struct problem_options *options);
int problem_command_remove(const struct problem_options *options);
int problem_command_judge(const struct problem_options *options);
