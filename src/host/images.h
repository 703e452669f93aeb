/*
 * The actions of `cee images`. Each prints its progress and failures, and returns an exit status.
 */
#pragma once

#include "config/language.h"
#include "launcher/docker/image.h"

struct images {
	const struct settings *settings;
	struct docker *docker;
	const struct language *chosen[LANGUAGES_MAX];
	size_t count;
	/* The command line said `all`, or named no language. */
	bool all;
	/* --dir: another folder of NAME/Dockerfile, or NULL. */
	const char *extra_dir;
	/* Passed on to images/build. */
	struct strv build_options;
};

int images_list(const struct images *images);
int images_build(const struct images *images);
int images_pull(const struct images *images);
int images_export(const struct images *images);
