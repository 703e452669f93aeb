/* `cee images`: runs with the operator's own access to Docker. Building is images/build's job. */
#include "host/images.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/exit_status.h"
#include "base/json.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/utf8.h"
#include "host/rootfs_export.h"
#include "launcher/docker/image.h"
#include "launcher/native/rootfs.h"

static bool is_native(const struct images *images)
{
	return images->settings->sandbox_backend == BACKEND_NATIVE;
}

/* Reports a problem with one language: a failure if it was named, and a skip under `all`. */
static int skip_or_fail(const struct images *images, const struct language *language,
			const char *why)
{
	if (!images->all)
		return report_failure("%s: %s", language->id, why);
	fprintf(stderr, "%s: skipped: %s\n", language->id, why);
	return 0;
}

/* What `list` shows. */
struct image_state {
	const char *state;
	struct sandbox_image image;
	char size[24];
};

static int find_in_docker(const struct images *images, const struct language *language,
			  struct image_state *out, struct error *err)
{
	auto_json cJSON *details = NULL;
	int r = docker_image_inspect(images->docker, language->image, &out->image, &details, err);
	if (r < 0)
		return r == -ENOENT ? 0 : r;
	out->state = "ready";
	snprintf(out->size, sizeof(out->size), "%" PRId64 " MB",
		 json_get_int(details, "Size", 0) / 1000000);
	return 0;
}

/* For the native backend. Docker's errors are ignored, since such a host need not have it. */
static int find_exported_root(const struct images *images, const struct language *language,
			      struct image_state *out, struct error *err)
{
	bool built = find_in_docker(images, language, out, NULL) == 0 && *out->image.id;
	auto_rootfs struct rootfs root = { 0 };
	int r = rootfs_load(images->settings, language->image, &root, err);
	if (r < 0) {
		out->state = built ? "not exported" : "missing";
		return r == -ENOENT ? 0 : r;
	}
	out->state = built && strcmp(root.id, out->image.id) != 0 ? "old export" : "ready";
	snprintf(out->image.version, sizeof(out->image.version), "%s", root.version);
	return 0;
}

int images_list(const struct images *images)
{
	int id_width = (int)strlen("LANGUAGE");
	for (size_t i = 0; i < images->count; i++)
		id_width = MAX(id_width, (int)strlen(images->chosen[i]->id));

	static const char row[] = "%-*s  %-12s  %-10s  %7s  %s\n";
	for (size_t i = 0; i < images->count; i++) {
		const struct language *language = images->chosen[i];
		struct image_state found = { .state = "missing", .size = "-" };
		struct error err;
		if ((is_native(images) ? find_exported_root : find_in_docker)(images, language,
									      &found, &err) < 0)
			return report_failure("%s", err.message);
		if (i == 0)
			printf(row, id_width, "LANGUAGE", "STATE", "VERSION", "SIZE", "IMAGE");
		struct excerpt version = utf8_excerpt(slice_of(found.image.version));
		printf(row, id_width, language->id, found.state, *version.text ? version.text : "-",
		       found.size, language->image);
	}
	return 0;
}

static int export_image(const struct images *images, const struct language *language)
{
	struct error err;
	struct sandbox_image image;
	int r = docker_image_inspect(images->docker, language->image, &image, NULL, &err);
	if (r == -ENOENT) {
		auto_free char *why = xasprintf("there is no image %s: `cee images build %s` or "
						"`cee images pull %s` gets it",
						language->image, language->id, language->id);
		return skip_or_fail(images, language, why);
	}
	if (r >= 0)
		r = rootfs_export(images->settings, images->docker, language->image, &err);
	if (r < 0)
		return report_failure("%s: %s", language->id, err.message);
	fprintf(stderr, "%s: %s\n", language->id, r ? "exported" : "the export is up to date");
	return 0;
}

int images_export(const struct images *images)
{
	int status = 0;
	for (size_t i = 0; i < images->count; i++)
		status |= export_image(images, images->chosen[i]);
	return status;
}

/* The NAME of the image cee-NAME, if a NAME/Dockerfile builds it; else NULL. Caller frees. */
static char *buildable_name(const struct images *images, const struct language *language)
{
	struct slice name = slice_of(language->image);
	if (slice_ends_with(name, ":latest"))
		name.len -= strlen(":latest");
	if (!slice_consume(&name, "cee-") || slice_contains(name, '/'))
		return NULL;

	auto_free char *own_dir = paths_data("images");
	const char *dirs[] = { own_dir, images->extra_dir };
	for (size_t i = 0; i < ARRAY_SIZE(dirs) && dirs[i]; i++) {
		auto_free char *path = xasprintf("%s/%.*s/Dockerfile", dirs[i], SLICE_ARGS(name));
		if (access(path, R_OK) == 0)
			return slice_dup(name);
	}
	return NULL;
}

/* Why the image cannot be built here, or NULL. Caller frees. */
static char *why_not_buildable(const struct language *language, const char *name)
{
	if (!name)
		return xasprintf("no Dockerfile builds %s: `cee images pull %s` fetches an image, "
				 "and --dir DIR builds cee-NAME from DIR/NAME/Dockerfile",
				 language->image, language->id);
	auto_free char *program =
		*language->host_program ? process_find(language->host_program) : NULL;
	if (*language->host_program && !program)
		return xasprintf("building %s needs %s: install it, and run `cee images build %s`",
				 language->image, language->host_program, language->id);
	return NULL;
}

int images_build(const struct images *images)
{
	auto_strv struct strv argv = { 0 };
	strv_push(&argv, paths_data("images/build"));
	for (size_t i = 0; i < images->build_options.count; i++)
		strv_add(&argv, images->build_options.items[i]);

	int status = 0;
	struct images built = *images;
	built.count = 0;
	for (size_t i = 0; i < images->count; i++) {
		const struct language *language = images->chosen[i];
		auto_free char *name = buildable_name(images, language);
		auto_free char *reason = why_not_buildable(language, name);
		if (reason) {
			status |= skip_or_fail(images, language, reason);
			continue;
		}
		strv_add(&argv, name);
		built.chosen[built.count++] = language;
	}
	if (built.count == 0)
		return status;

	/* DOCKER_HOST may come from cee's settings file, which the docker client does not read. */
	setenv("DOCKER_HOST", images->settings->docker_host, 1);
	struct error err;
	int r = process_run((const char *const *)argv.items, NULL, 0, &err);
	if (r < 0)
		return report_failure("%s", err.message);
	status |= r != 0;
	return is_native(images) ? status | images_export(&built) : status;
}

static void print_progress(void *context, const char *line)
{
	const struct language *language = context;
	fprintf(stderr, "%s: %s\n", language->id, line);
}

static int pull_image(const struct images *images, const struct language *language)
{
	/* Never pull a name that we build: in a public registry it would be a stranger's. */
	auto_free char *name = buildable_name(images, language);
	if (name) {
		auto_free char *why = xasprintf("%s is in no registry: `cee images build %s` "
						"makes it",
						language->image, language->id);
		return skip_or_fail(images, language, why);
	}
	struct error err;
	if (docker_image_pull(images->docker, language->image, print_progress, (void *)language,
			      &err) < 0)
		return report_failure("%s: %s", language->id, err.message);
	return is_native(images) ? export_image(images, language) : 0;
}

int images_pull(const struct images *images)
{
	int status = 0;
	for (size_t i = 0; i < images->count; i++)
		status |= pull_image(images, images->chosen[i]);
	return status;
}
