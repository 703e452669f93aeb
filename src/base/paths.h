/* Where our own files are: in the source and build trees until the program is installed. */
#pragma once

/* The caller frees each result. */

/* The path of the running program. */
char *paths_self(void);
/* A file by its name in the source tree: "languages.json", "images/build", "web/dist". */
char *paths_data(const char *name);
/* A helper program: "cee-supervisor". */
char *paths_helper(const char *name);
/* The installed settings file; NULL for a program in its build tree. */
char *paths_config(void);
