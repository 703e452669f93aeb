/* The pictures that a program saves, as images in a tool's result. */
#pragma once

#include "base/json.h"
#include "job/result/result.h"
#include "job/spec.h"

void mcp_ask_for_pictures(struct job_spec *spec);
/* An array with a short digest of each picture that the program is given. */
cJSON *mcp_given_pictures(const struct job_spec *spec);

/*
 * Adds an image to `content` for each of the files that is a picture, and not among `given`. Their
 * paths go to `names`. False if some were left out.
 */
bool mcp_add_pictures(cJSON *content, const struct result_files *files, const cJSON *given,
		      struct strv *names);
