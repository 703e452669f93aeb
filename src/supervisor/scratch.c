#include "supervisor/scratch.h"

#include <linux/magic.h>
#include <signal.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/vfs.h>

#include "protocol/frame.h"
#include "supervisor/attributes.h"
#include "supervisor/tree.h"

#define MAX_IDS_TRIED (1 << 20)

/* The *_INFO commands return the highest index in use, and *_STAT_ANY the id at an index. */
static void remove_shared_memory(void)
{
	union {
		struct shm_info info;
		struct shmid_ds status;
	} data;
	for (int index = shmctl(0, SHM_INFO, &data.status); index >= 0; index--) {
		int id = shmctl(index, SHM_STAT_ANY, &data.status);
		if (id >= 0)
			shmctl(id, IPC_RMID, NULL);
	}
}

static void remove_semaphores(void)
{
	union {
		struct seminfo info;
		struct semid_ds status;
	} data;
	for (int index = semctl(0, 0, SEM_INFO, &data); index >= 0; index--) {
		int id = semctl(index, 0, SEM_STAT_ANY, &data);
		if (id >= 0)
			semctl(id, 0, IPC_RMID);
	}
}

static void remove_message_queues(void)
{
	union {
		struct msginfo info;
		struct msqid_ds status;
	} data;
	for (int index = msgctl(0, MSG_INFO, &data.status); index >= 0; index--) {
		int id = msgctl(index, MSG_STAT_ANY, &data.status);
		if (id >= 0)
			msgctl(id, IPC_RMID, NULL);
	}
}

static bool has_shared_memory_or_queues(void)
{
	union {
		struct shm_info info;
		struct shmid_ds status;
	} memory = { 0 };
	union {
		struct msginfo info;
		struct msqid_ds status;
	} queues = { 0 };
	shmctl(0, SHM_INFO, &memory.status);
	msgctl(0, MSG_INFO, &queues.status);
	return memory.info.shm_tot > 0 || queues.info.msgpool > 0;
}

/* gVisor cannot list these two kinds, but it numbers them in step. */
static int remove_by_counting(void)
{
	for (int id = 0; has_shared_memory_or_queues(); id++) {
		if (id == MAX_IDS_TRIED)
			return -EMLINK;
		shmctl(id, IPC_RMID, NULL);
		msgctl(id, IPC_RMID, NULL);
	}
	return 0;
}

/* We block every signal, so those that a program sent us would show in /proc/1/status. */
static void discard_signals(void)
{
	sigset_t all;
	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		continue;
}

/* An image may have a folder of its own at a path where only some sandboxes get a tmpfs. */
static bool read_tmpfs(const char *path, struct statfs *out)
{
	return statfs(path, out) == 0 && out->f_type == TMPFS_MAGIC;
}

uint64_t scratch_file_bytes(void)
{
	static const char *const paths[] = { SANDBOX_WORK_FOLDER, "/tmp", "/dev/shm",
					     SANDBOX_COMPILER_SCRATCH };
	uint64_t total = 0;
	struct statfs tmpfs;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (read_tmpfs(paths[i], &tmpfs))
			total += (uint64_t)(tmpfs.f_blocks - tmpfs.f_bfree) *
				 (uint64_t)tmpfs.f_bsize;
	return total;
}

static int clear_folder(const char *path)
{
	int rc = tree_empty(path);
	return rc < 0 ? rc : attributes_reset_folder(path);
}

static int reset_times(UNUSED void *context, const struct tree_entry *entry)
{
	attributes_reset_times(entry->path);
	return 0;
}

int scratch_clear(bool spare_tmp)
{
	int rc = spare_tmp ? attributes_reset_folder("/tmp") : clear_folder("/tmp");
	if (rc == 0)
		rc = clear_folder("/dev/shm");
	struct statfs tmpfs;
	if (rc == 0 && read_tmpfs(SANDBOX_COMPILER_SCRATCH, &tmpfs))
		rc = clear_folder(SANDBOX_COMPILER_SCRATCH);
	if (rc < 0)
		return rc;
	clear_folder("/dev/mqueue"); /* which not every backend has */
	tree_walk("/dev/", false, reset_times, NULL);
	discard_signals();
	remove_shared_memory();
	remove_semaphores();
	remove_message_queues();
	return remove_by_counting();
}
