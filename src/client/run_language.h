/* Choosing among the entries of the server's answer to GET /languages. */
#pragma once

#include "base/json.h"

/* More than any server has. Those of its list past this are left out. */
#define RUN_MAX_LANGUAGES 256

/* Some of the entries, in the server's order. */
struct run_languages {
	const cJSON *items[RUN_MAX_LANGUAGES];
	size_t count;
};

/* With its dot, or "". */
const char *run_language_extension(const char *path);
/* Whether it is of a kind that programs in other languages read, as .txt is. */
bool run_language_may_be_data(const char *path);

/* Whether the path has one of the language's extensions, in any letter case. */
bool run_language_has_source(const cJSON *language, const char *path);
/* Likewise, in just the language's letter case. A compiler may take main.C for C++. */
bool run_language_knows_extension(const cJSON *language, const char *path);

/* False if either is NULL. */
bool run_language_same_family(const cJSON *a, const cJSON *b);

/* NULL if there is none. */
const cJSON *run_language_named(const cJSON *languages, const char *name);
struct run_languages run_languages_all(const cJSON *languages);
/* Those of a file named as a main file is, else those of the most files. */
struct run_languages run_languages_of_project(const cJSON *languages, const struct strv *paths);
/* The first that a worker can run, else the first; NULL if there is none. */
const cJSON *run_languages_preferred(const struct run_languages *languages);
