/* Anyone may be able to write to DOCKER_FILES_DIR, so nothing here follows a link in it. */
#include "launcher/docker/own_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/folder.h"
#include "base/io.h"
#include "launcher/docker/direct_socket.h"

/* A folder's name goes on with "INSTANCE.LAUNCHER.RANDOM". */
#define PREFIX "cee-files."
#define MAX_FILE_BYTES (64 * MIB)

static int open_own_folder(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return -errno;
	return status.st_uid == geteuid() ? take_fd(&fd) : -EPERM;
}

int docker_own_files_check(const struct settings *settings, struct error *err)
{
	struct account account;
	if (geteuid() != 0 || access(settings->docker_files_dir, F_OK) < 0 ||
	    process_account(settings->cee_user, &account, NULL) < 0)
		return 0;
	/* The dot makes the folder count as a parent, in which the account may replace nothing. */
	auto_free char *inside = xasprintf("%s/.", settings->docker_files_dir);
	auto_close int fd = folder_open(inside, 0755, &account, err);
	return fd < 0 ? error_wrap(err, fd, "DOCKER_FILES_DIR") : 0;
}

static int write_file(int folder_fd, const char *name, struct slice content, mode_t mode)
{
	auto_close int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	return fd < 0 || fchmod(fd, mode) < 0 ? -errno : io_write_all(fd, content, 0);
}

static int fill(const char *folder, struct slice supervisor, struct slice hosts,
		struct slice passwd)
{
	auto_close int fd = open_own_folder(folder);
	if (fd < 0)
		return fd;
	int rc = write_file(fd, DOCKER_OWN_SUPERVISOR, supervisor, 0555);
	if (rc == 0)
		rc = write_file(fd, DOCKER_OWN_HOSTS, hosts, 0444);
	if (rc == 0)
		rc = write_file(fd, DOCKER_OWN_PASSWD, passwd, 0444);
	/* A daemon that remaps ids mounts the files as another user. */
	return rc == 0 && fchmod(fd, 0711) < 0 ? -errno : rc;
}

int docker_own_files_make(const struct docker_template *common, struct slice passwd, char **folder,
			  struct error *err)
{
	auto_buf struct buf supervisor = { 0 };
	auto_buf struct buf hosts = { 0 };
	int rc = io_read_file(common->supervisor_path, MAX_FILE_BYTES, &supervisor, err);
	if (rc == 0)
		rc = io_read_file(common->hosts_path, MAX_FILE_BYTES, &hosts, err);
	if (rc < 0)
		return rc;

	const char *parent = common->settings->docker_files_dir;
	auto_free char *path = xasprintf("%s/" PREFIX "%s.%s.XXXXXX", parent,
					 common->owner.instance, common->owner.launcher);
	rc = mkdtemp(path) ? 0 : -errno;
	auto_own_files char *made = rc == 0 ? TAKE_PTR(path) : NULL;
	if (made)
		rc = fill(made, buf_slice(&supervisor), buf_slice(&hosts), passwd);
	if (rc < 0)
		return error_set(err, rc,
				 "cannot write a sandbox's files in %s (DOCKER_FILES_DIR): %s",
				 parent, strerror(-rc));
	*folder = TAKE_PTR(made);
	return 0;
}

int docker_own_files_listen(const char *folder, struct error *err)
{
	auto_close int folder_fd = open_own_folder(folder);
	int fd = folder_fd < 0 ? folder_fd : docker_socket_listen(folder_fd, DOCKER_OWN_SOCKET);
	return fd < 0 ? error_set(err, fd, "cannot make a socket in %s (DOCKER_FILES_DIR): %s",
				  folder, strerror(-fd))
		      : fd;
}

void docker_own_files_remove(char **folder)
{
	auto_free char *path = TAKE_PTR(*folder);
	auto_close int fd = path ? open_own_folder(path) : -1;
	if (fd < 0)
		return;
	(void)unlinkat(fd, DOCKER_OWN_SUPERVISOR, 0);
	(void)unlinkat(fd, DOCKER_OWN_HOSTS, 0);
	(void)unlinkat(fd, DOCKER_OWN_PASSWD, 0);
	(void)unlinkat(fd, DOCKER_OWN_SOCKET, 0);
	(void)rmdir(path);
}

void docker_own_files_sweep(const struct docker_template *common)
{
	const char *parent = common->settings->docker_files_dir;
	DIR *listing = opendir(parent);
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (!owner_left_behind(&common->owner, PREFIX, entry->d_name))
			continue;
		char *path = xasprintf("%s/%s", parent, entry->d_name);
		docker_own_files_remove(&path);
	}
	closedir(listing);
}
