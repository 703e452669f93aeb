/* Jobe's cache of files: each is a blob of the caller's, under the id that the client chose. */
#pragma once

#include "api/jobe/run_spec.h"
#include "http/exchange.h"

void jobe_handle_file_put(struct exchange *exchange);
void jobe_handle_file_head(struct exchange *exchange);

/* Adds the listed files to the spec. False if it has answered, or asked for a turn, instead. */
bool jobe_add_files(struct exchange *exchange, const struct jobe_file_list *files,
		    struct job_spec *spec);
