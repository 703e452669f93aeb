/* Reads the settings from a file and the environment, and writes them out. */
#pragma once

#include <stdio.h>

#include "config/settings.h"

/*
 * Reads `config_path` (NULL for none) and the environment. A bad value is -EINVAL, with the
 * setting's name. Free the settings whatever the outcome.
 */
int settings_load(struct settings *out, const char *config_path, struct error *err);
/* The same, from the "NAME=value" strings of a file that has been read. */
int settings_apply(struct settings *out, const struct strv *file, struct error *err);
void settings_free(struct settings *settings);

/* Refuses a LISTEN_ADDRESS that would open an API without keys to other hosts unasked. */
int settings_check_listen(const struct settings *settings, struct error *err);

/*
 * Puts every setting into this process's environment with the value that it has in `settings`, and
 * takes out those that hold keys or passwords.
 */
void settings_export_for_launcher(const struct settings *settings);

/* Prints each setting as "NAME=default", a tab, and what it does. */
void settings_describe(FILE *out);
