#include "supervisor/scratch.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/vfs.h>

#include "protocol/frame.h"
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
static int remove_by_counting(struct error *err)
{
	for (int id = 0; has_shared_memory_or_queues(); id++) {
		if (id == MAX_IDS_TRIED)
			return error_set(err, EBUSY, "cannot remove the program's IPC objects");
		shmctl(id, IPC_RMID, NULL);
		msgctl(id, IPC_RMID, NULL);
	}
	return 0;
}

/* An image may have a folder of its own at a path where only some sandboxes get a tmpfs. */
static bool read_tmpfs(const char *path, struct statfs *out)
{
	return statfs(path, out) == 0 && out->f_type == TMPFS_MAGIC;
}

uint64_t scratch_file_bytes(void)
{
	static const char *const paths[] = { "/app", "/tmp", "/dev/shm", SANDBOX_COMPILER_SCRATCH };
	uint64_t total = 0;
	struct statfs tmpfs;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (read_tmpfs(paths[i], &tmpfs))
			total += (uint64_t)(tmpfs.f_blocks - tmpfs.f_bfree) *
				 (uint64_t)tmpfs.f_bsize;
	return total;
}

int scratch_clear(bool spare_tmp, struct error *err)
{
	int rc = spare_tmp ? 0 : tree_empty("/tmp");
	if (rc == 0)
		rc = tree_empty("/dev/shm");
	struct statfs tmpfs;
	if (rc == 0 && read_tmpfs(SANDBOX_COMPILER_SCRATCH, &tmpfs))
		rc = tree_empty(SANDBOX_COMPILER_SCRATCH);
	if (rc < 0)
		return error_set(err, rc, "cannot empty the scratch folders: %s", strerror(-rc));
	tree_empty("/dev/mqueue"); /* which not every backend has */
	remove_shared_memory();
	remove_semaphores();
	remove_message_queues();
	return remove_by_counting(err);
}
