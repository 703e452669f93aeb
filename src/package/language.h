/* The format's languages: which one a program is in, and which file it starts from. */
#pragma once

#include "package/package.h"

/* The format's code for the file's ending, or NULL. */
const char *language_of_path(const char *path);
/* The file that is named as the format's default entry point, such as main.py; or NULL. */
const char *language_default_entry(const char *language, const struct package_files *files);

/* Sets the program's language and entry, where they are not set and its files tell them. */
int language_detect(const struct tree *tree, struct package_program *program, struct error *err);
