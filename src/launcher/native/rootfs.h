/*
 * The native backend's root file systems, exported from Docker images. Each image has a folder in
 * NATIVE_ROOTFS_DIR that can be copied whole to a host without Docker:
 *
 *   IMAGE/manifest.json   the format, the image's id, its ENV and its cee.version label
 *   IMAGE/ID/root/        the files; ID/ is closed to other users
 *
 * IMAGE is the image's name, with each byte outside [A-Za-z0-9._-] written as +XX.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "config/settings.h"

#define ROOTFS_FORMAT 1
#define ROOTFS_MANIFEST "manifest.json"
#define ROOTFS_FILES "root"

struct rootfs {
	/* "sha256:" and 64 hex digits. */
	char *id;
	/* The cee.version label, or "". */
	char *version;
	/* "NAME=value" */
	struct strv env;
	/* The path of ID/. Whoever runs from it holds a shared flock() on it. */
	char *folder;
};

/* Reads the image's manifest. -ENOENT if it has not been exported. */
int rootfs_load(const struct settings *settings, const char *image, struct rootfs *out,
		struct error *err);
void rootfs_free(struct rootfs *root);
#define auto_rootfs CLEANUP(rootfs_free)

/* The path of IMAGE/. The caller frees it. */
char *rootfs_image_folder(const struct settings *settings, const char *image);
/* The hex digits of a well-formed image id, else NULL. */
const char *rootfs_id_digits(const char *id);
