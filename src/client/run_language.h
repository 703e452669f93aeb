/* Choosing among the entries of the server's answer to GET /languages. */
#pragma once

#include "base/json.h"

/* Whether the path has one of the language's extensions, in any letter case. */
bool run_language_has_source(const cJSON *language, const char *path);
/* Likewise, in just the language's letter case. A compiler may take main.C for C++. */
bool run_language_knows_extension(const cJSON *language, const char *path);

/* These return NULL if there is none. */
const cJSON *run_language_named(const cJSON *languages, const char *name);
/* Of several languages with this extension, the first that a worker can run. */
const cJSON *run_language_of_file(const cJSON *languages, const char *path);
/* That of a file named as a main file is, else that of the most files. */
const cJSON *run_language_of_project(const cJSON *languages, const struct strv *paths);
