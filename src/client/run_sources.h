/* Turns the files, folders and archive that `cee run` was given into a request's program. */
#pragma once

#include "base/json.h"
#include "client/run_options.h"

/*
 * Adds `language`, `code`, `entry`, `files` and `archive`. `test_files` are real paths that a
 * source folder must not bring along: the program could read its answers.
 */
int run_sources_add(cJSON *request, const struct run_options *options, const cJSON *languages,
		    const struct strv *test_files, struct error *err);
