/*
 * A job's view of the file system. The root is a read-only overlay of two layers: the image, and
 * above it a few files made for this job. Unlike a bind mount, an overlay has inodes of its own,
 * so one job can neither lock the image's files against another nor watch which ones it opens.
 */
#include "launcher/native/jail_root.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/io.h"
#include "launcher/backend.h"
#include "launcher/native/rootfs.h"
#include "protocol/frame.h"

/* A tmpfs that only this mount namespace sees. Any folder that every host has would do. */
#define STAGE "/dev"
#define LAYER STAGE "/layer"
#define DEVICES STAGE "/devices"
#define EMPTY STAGE "/empty"
#define NEW_ROOT STAGE "/root"

#define INERT (MS_NOSUID | MS_NODEV | MS_NOEXEC)

static const char *const folders[] = {
	LAYER,	 LAYER "/app",	 LAYER "/dev",	 LAYER "/etc",	    LAYER "/proc", LAYER "/tmp",
	DEVICES, DEVICES "/shm", DEVICES "/pts", DEVICES "/mqueue", EMPTY,	   NEW_ROOT,
};

static const struct {
	const char *path;
	unsigned int major, minor;
} devices[] = {
	{ DEVICES "/null", 1, 3 },   { DEVICES "/zero", 1, 5 },	   { DEVICES "/full", 1, 7 },
	{ DEVICES "/random", 1, 8 }, { DEVICES "/urandom", 1, 9 }, { DEVICES "/tty", 5, 0 },
};

static const struct {
	const char *path, *target;
} links[] = {
	{ DEVICES "/fd", "/proc/self/fd" },	  { DEVICES "/stdin", "/proc/self/fd/0" },
	{ DEVICES "/stdout", "/proc/self/fd/1" }, { DEVICES "/stderr", "/proc/self/fd/2" },
	{ DEVICES "/ptmx", "pts/ptmx" },
};

/* What /proc tells any user about the host. Entries that only root may open need no mask. */
static const struct {
	const char *path, *cover;
} masks[] = {
	{ "proc/acpi", EMPTY },
	{ "proc/asound", EMPTY },
	{ "proc/bus", EMPTY },
	{ "proc/fs", EMPTY },
	{ "proc/irq", EMPTY },
	{ "proc/scsi", EMPTY },
	{ "proc/cmdline", DEVICES "/null" },
	{ "proc/bootconfig", DEVICES "/null" },
	{ "proc/interrupts", DEVICES "/null" },
	{ "proc/kallsyms", DEVICES "/null" },
	{ "proc/kcore", DEVICES "/null" },
	{ "proc/keys", DEVICES "/null" },
	{ "proc/key-users", DEVICES "/null" },
	{ "proc/latency_stats", DEVICES "/null" },
	{ "proc/sched_debug", DEVICES "/null" },
	{ "proc/timer_list", DEVICES "/null" },
};

static void write_file(const struct jail *jail, const char *path, struct slice head,
		       struct slice tail)
{
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	jail_must(jail, fd, "make the files of /etc");
	jail_must(jail, io_write_all(fd, head, 0), "write the files of /etc");
	jail_must(jail, io_write_all(fd, tail, 0), "write the files of /etc");
}

/* Programs look up their own user and host, and fail if either has no name. */
static void write_names(const struct jail *jail)
{
	char line[96];
	(void)snprintf(line, sizeof(line), JAIL_USER ":x:%u:%u:" JAIL_USER ":/tmp:/bin/sh\n",
		       jail->uid, jail->uid);
	write_file(jail, LAYER "/etc/passwd", jail->plan->passwd, slice_of(line));
	(void)snprintf(line, sizeof(line), JAIL_GROUP ":x:%u:\n", jail->uid);
	write_file(jail, LAYER "/etc/group", jail->plan->group, slice_of(line));
	write_file(jail, LAYER "/etc/hosts", SLICE("127.0.0.1 localhost " JAIL_HOSTNAME "\n"),
		   SLICE("::1 localhost\n"));
}

static void build_stage(const struct jail *jail)
{
	umask(0);
	jail_must(jail, mount("tmpfs", STAGE, "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755"),
		  "mount a tmpfs");
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		jail_must(jail, mkdir(folders[i], 0755), "make the mount points");
	if (jail->plan->scratch_bytes)
		jail_must(jail, mkdir(LAYER SANDBOX_COMPILER_SCRATCH, 0755),
			  "make the mount points");
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
		dev_t number = makedev(devices[i].major, devices[i].minor);
		jail_must(jail, mknod(devices[i].path, S_IFCHR | 0666, number), "make the devices");
	}
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		jail_must(jail, symlink(links[i].target, links[i].path), "make the links in /dev");
	write_names(jail);
	umask(022);
	/* What is bound from here on inherits this. */
	unsigned long sealed = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NOEXEC;
	jail_must(jail, mount(NULL, STAGE, NULL, sealed, NULL), "make /dev read-only");
}

static void mount_scratch(const struct jail *jail, const char *path, mode_t mode, uid_t owner,
			  uint64_t bytes)
{
	char options[128];
	(void)snprintf(options, sizeof(options),
		       "size=%" PRIu64 ",nr_inodes=%d,mode=%o,uid=%u,gid=%u", bytes,
		       SANDBOX_TMPFS_INODES, mode, owner, owner);
	jail_must(jail, mount("tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV, options),
		  "mount its scratch space");
}

static void mount_dev(const struct jail *jail)
{
	jail_must(jail, mount(DEVICES, "dev", NULL, MS_BIND, NULL), "mount /dev");
	jail_must(jail,
		  mount("devpts", "dev/pts", "devpts", MS_NOSUID | MS_NOEXEC,
			"ptmxmode=0666,mode=0600,max=16"),
		  "mount /dev/pts");
	/* A kernel without POSIX message queues has none to clear away. */
	if (mount("mqueue", "dev/mqueue", "mqueue", INERT, NULL) < 0 && errno != ENODEV)
		jail_must(jail, -1, "mount /dev/mqueue");
}

static void mount_proc(const struct jail *jail)
{
	jail_must(jail, mount("proc", "proc", "proc", INERT, NULL), "mount /proc");
	jail_must(jail, mount("proc/sys", "proc/sys", NULL, MS_BIND, NULL), "bind /proc/sys");
	jail_must(jail,
		  mount(NULL, "proc/sys", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | INERT, NULL),
		  "make /proc/sys read-only");
	for (size_t i = 0; i < ARRAY_SIZE(masks); i++)
		if (mount(masks[i].cover, masks[i].path, NULL, MS_BIND, NULL) < 0 &&
		    errno != ENOENT)
			jail_must(jail, -1, "mask /proc");
}

void jail_enter_root(const struct jail *jail)
{
	jail_must(jail, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL),
		  "keep its mounts from the host");
	/* A relative path keeps the host's folder names out of the job's /proc/mounts. */
	jail_must(jail, chdir(jail->plan->folder), "enter the image's folder");
	build_stage(jail);
	jail_must(jail,
		  mount("overlay", NEW_ROOT, "overlay", MS_RDONLY | MS_NOSUID | MS_NODEV,
			"lowerdir=" LAYER ":" ROOTFS_FILES),
		  "mount the image");
	jail_must(jail, chdir(NEW_ROOT), "enter the new root");

	/* The mount points are in the upper layer, so no link in the image can divert them. */
	mount_dev(jail);
	mount_proc(jail);
	mount_scratch(jail, "app", 0755, jail->uid, jail->plan->tmpfs_bytes);
	mount_scratch(jail, "tmp", 01777, 0, jail->plan->tmpfs_bytes);
	mount_scratch(jail, "dev/shm", 01777, 0, jail->plan->tmpfs_bytes);
	if (jail->plan->scratch_bytes)
		mount_scratch(jail, "." SANDBOX_COMPILER_SCRATCH, 01777, 0,
			      jail->plan->scratch_bytes);

	jail_must(jail, syscall(SYS_pivot_root, ".", "."), "pivot into the new root");
	jail_must(jail, umount2(".", MNT_DETACH), "let go of the host's root");
	jail_must(jail, chdir("/app"), "enter /app");
}
