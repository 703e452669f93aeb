/* The user's files: finding them, and putting their bytes into a request. */
#pragma once

#include "base/json.h"

/* Only a guard against endless input: the server has the real limit, and names it. */
#define LOCAL_MAX_BYTES (256 * MIB)

const char *local_file_name(const char *path);
bool local_is_folder(const char *path);
/* The folder's absolute path, with a slash at its end; "" if there is none. Caller frees. */
char *local_real_folder(const char *folder);
/* Likewise, of the folder that holds `path`. */
char *local_folder_of(const char *path);

/*
 * Adds the path, from `folder`, of each regular file below it, in natural order: 2 before 10.
 * Follows links, and lists a broken one as a file.
 * Leaves out hidden names, such as .git, and caches, such as __pycache__.
 */
int local_list_folder(const char *folder, struct strv *out, struct error *err);

/* Adds the bytes as text if they are UTF-8, else as base64. */
void local_add_content(cJSON *object, const char *name, struct slice bytes);
int local_add_file(cJSON *object, const char *name, const char *path, struct error *err);
