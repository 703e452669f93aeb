/*
 * The daemon gives an image's files only as those of a container, so one is made and never started.
 * libcurl pushes the tar and libarchive pulls it, so a thread and a socket stand between them.
 */
#include "host/image_unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/digest.h"
#include "base/thread.h"
#include "base/utf8.h"

#define DOCKER_CALL_MS 120000
#define BLOCK_BYTES (256 * KIB)
/* Runtimes check their caches against the files' times. No path may lead out of the folder. */
#define EXTRACT_FLAGS                                                                              \
	(ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_SYMLINKS |                                  \
	 ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS)

struct download {
	struct docker *docker;
	const char *container;
	int fd;
	int rc;
	struct error err;
};

static void *download(void *context)
{
	struct download *job = context;
	auto_free char *path = xasprintf("/containers/%s/export", job->container);
	struct docker_call call = { "GET", path, .timeout_ms = DOCKER_CALL_MS,
				    .output_fd = job->fd };
	job->rc = docker_call(job->docker, &call, NULL, &job->err);
	shutdown(job->fd, SHUT_WR);
	return NULL;
}

static bool is_wanted(struct archive_entry *entry)
{
	struct slice path = slice_of(archive_entry_pathname(entry));
	mode_t type = archive_entry_filetype(entry);
	return type != AE_IFCHR && type != AE_IFBLK && !slice_is(path, ".dockerenv") &&
	       (!slice_starts_with(path, "dev/") || slice_is(path, "dev/"));
}

/* Unpacks the tar that comes on `fd` into the working folder. */
static int extract_all(int fd, struct error *err)
{
	struct archive *tar = archive_read_new();
	struct archive *disk = archive_write_disk_new();
	archive_read_support_format_tar(tar);
	archive_write_disk_set_options(disk, EXTRACT_FLAGS);
	int status = archive_read_open_fd(tar, fd, BLOCK_BYTES);
	for (struct archive_entry *entry; status == ARCHIVE_OK;) {
		status = archive_read_next_header(tar, &entry);
		/* It warns of a name that is not UTF-8, and keeps its bytes. */
		if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
			status = is_wanted(entry) ? archive_read_extract2(tar, entry, disk)
						  : ARCHIVE_OK;
	}
	int rc = status == ARCHIVE_EOF ? 0 : error_set(err, EIO, "%s", archive_error_string(tar));
	if (archive_write_close(disk) != ARCHIVE_OK && rc == 0)
		rc = error_set(err, EIO, "%s", archive_error_string(disk));
	archive_write_free(disk);
	archive_read_free(tar);
	return rc;
}

static int extract_into(const char *folder, int fd, struct error *err)
{
	auto_close int before_fd = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (before_fd < 0 || chdir(folder) < 0)
		return error_errno(err, "cannot enter %s", folder);
	mode_t mask = umask(022);
	struct utf8_locale locale = utf8_locale_enter();
	int rc = extract_all(fd, err);
	utf8_locale_leave(locale);
	umask(mask);
	return fchdir(before_fd) < 0 ? error_errno(err, "cannot leave %s", folder) : rc;
}

static int copy_files(struct docker *docker, const char *container, const char *folder,
		      struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	auto_close int reader = ends[0];
	auto_close int writer = ends[1];
	struct download job = { docker, container, writer };
	pthread_t thread;
	if (thread_start_without_signals(&thread, download, &job) != 0)
		return error_set(err, EAGAIN, "cannot start a thread");
	int rc = extract_into(folder, reader, err);
	/* A tar may have padding after its end. */
	for (char rest[4 * KIB]; rc == 0 && read(reader, rest, sizeof(rest)) > 0;)
		continue;
	close_fd(&reader);
	pthread_join(thread, NULL);
	/* A download that was cut between two files looks like a whole tar. */
	if (job.rc < 0 && job.rc != -EPIPE && job.rc != -ECONNRESET)
		return error_set(err, job.rc, "%s", job.err.message);
	return rc < 0 ? rc : job.rc;
}

static void remove_container(struct docker *docker, const char *name)
{
	auto_free char *path = xasprintf("/containers/%s?v=1", name);
	(void)docker_call(docker, &(struct docker_call){ "DELETE", path, NULL, DOCKER_CALL_MS },
			  NULL, NULL);
}

int image_unpack(struct docker *docker, const char *image_id, const char *folder, struct error *err)
{
	/* Named after the folder, so that the next export removes what an interrupted one left. */
	auto_free char *name = xasprintf("cee-export-%.16s", digest_hex(slice_of(folder)).text);
	remove_container(docker, name);

	auto_json cJSON *body = cJSON_CreateObject();
	json_add_text(body, "Image", image_id);
	cJSON_AddItemToArray(cJSON_AddArrayToObject(body, "Entrypoint"),
			     cJSON_CreateString("/none"));
	json_add_text(cJSON_AddObjectToObject(body, "HostConfig"), "NetworkMode", "none");
	auto_free char *path = xasprintf("/containers/create?name=%s", name);
	int rc = docker_call(docker, &(struct docker_call){ "POST", path, body, DOCKER_CALL_MS },
			     NULL, err);
	if (rc < 0)
		return rc;
	rc = copy_files(docker, name, folder, err);
	remove_container(docker, name);
	return rc;
}
