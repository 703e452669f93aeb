#include "host/rootfs_export.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/folder.h"
#include "base/io.h"
#include "base/json.h"
#include "host/image_unpack.h"
#include "launcher/docker/image.h"
#include "launcher/native/rootfs.h"

#define PARTIAL "partial"
#define NEXT_MANIFEST "manifest.next"

/*
 * A name can reach the disk before what it names, and after a loss of power a root or a manifest
 * would then pass for whole. One syncfs() is much quicker than an fsync() of each of a root's
 * files.
 */
static int publish(int folder_fd, const char *from, const char *to, struct error *err)
{
	if (syncfs(folder_fd) < 0 || rename(from, to) < 0 || fsync(folder_fd) < 0)
		return error_errno(err, "cannot write %s to the disk", to);
	return 0;
}

static int unpack(struct docker *docker, const char *id, int folder_fd, const char *image_folder,
		  const char *target, struct error *err)
{
	auto_free char *partial = xasprintf("%s/" PARTIAL, image_folder);
	auto_free char *files = xasprintf("%s/" ROOTFS_FILES, partial);
	int rc = folder_remove(folder_fd, PARTIAL);
	if (rc < 0)
		return error_set(err, rc, "cannot remove %s: %s", partial, strerror(-rc));
	if (mkdir(partial, 0700) < 0 || mkdir(files, 0755) < 0 || chmod(files, 0755) < 0)
		return error_errno(err, "cannot make %s", files);

	rc = image_unpack(docker, id, files, err);
	if (rc == 0)
		rc = publish(folder_fd, partial, target, err);
	if (rc < 0)
		folder_remove(folder_fd, PARTIAL);
	return rc;
}

static int write_manifest(int folder_fd, const char *image_folder, const char *image,
			  const cJSON *details, struct error *err)
{
	const cJSON *config = json_get(details, "Config");
	const cJSON *env = json_get(config, "Env");
	auto_json cJSON *manifest = cJSON_CreateObject();
	json_add_int(manifest, "format", ROOTFS_FORMAT);
	json_add_text(manifest, "image", image);
	json_add_text(manifest, "id", json_get_text(details, "Id", ""));
	json_add_text(manifest, "version",
		      json_get_text(json_get(config, "Labels"), "cee.version", ""));
	cJSON_AddItemToObject(manifest, "env",
			      env ? cJSON_Duplicate(env, true) : cJSON_CreateArray());

	auto_buf struct buf text = { 0 };
	json_print(&text, manifest);
	buf_add_byte(&text, '\n');
	auto_free char *path = xasprintf("%s/" ROOTFS_MANIFEST, image_folder);
	auto_free char *next = xasprintf("%s/" NEXT_MANIFEST, image_folder);
	int rc = io_write_file(next, buf_slice(&text), 0644, err);
	return rc < 0 ? rc : publish(folder_fd, next, path, err);
}

/* A root that a sandbox still runs from stays until a later export. */
static void drop_old_roots(const char *image_folder, const char *current)
{
	DIR *listing = opendir(image_folder);
	if (!listing)
		return;
	auto_free char *partial = xasprintf("%s/" PARTIAL, image_folder);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		auto_free char *id = xasprintf("sha256:%s", entry->d_name);
		if (!rootfs_id_digits(id) || strcmp(entry->d_name, current) == 0)
			continue;
		auto_free char *path = xasprintf("%s/%s", image_folder, entry->d_name);
		auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		/* Renamed first, so that a folder under an id is always whole. */
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && rename(path, partial) == 0 &&
		    fsync(dirfd(listing)) == 0)
			folder_remove(dirfd(listing), PARTIAL);
	}
	closedir(listing);
}

static int export_image(const struct settings *settings, struct docker *docker, const char *image,
			struct error *err)
{
	auto_json cJSON *details = NULL;
	struct sandbox_image found;
	int rc = docker_image_inspect(docker, image, &found, &details, err);
	if (rc < 0)
		return rc;
	const char *id = found.id;
	const char *digits = rootfs_id_digits(id);
	if (!digits)
		return error_set(err, EPROTO, "docker gave a malformed image id");

	auto_free char *folder = rootfs_image_folder(settings, image);
	rc = io_make_dirs(folder, 0755, err);
	if (rc < 0)
		return rc;
	auto_close int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		return error_errno(err, "cannot lock %s", folder);

	auto_free char *target = xasprintf("%s/%s", folder, digits);
	auto_rootfs struct rootfs old = { 0 };
	bool unpacked = access(target, F_OK) == 0;
	bool current = unpacked && rootfs_load(settings, image, &old, NULL) == 0 &&
		       strcmp(old.id, id) == 0;
	if (!unpacked)
		rc = unpack(docker, id, lock, folder, target, err);
	if (rc == 0 && !current)
		rc = write_manifest(lock, folder, image, details, err);
	if (rc < 0)
		return rc;
	drop_old_roots(folder, digits);
	return !current;
}

int rootfs_export(const struct settings *settings, struct docker *docker, const char *image,
		  struct error *err)
{
	int rc = export_image(settings, docker, image, err);
	return rc < 0 ? error_wrap(err, rc, "cannot export %s", image) : rc;
}
