#include "supervisor/scratch.h"

#include <string.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "supervisor/tree.h"

static const struct {
	const char *path;
	bool required;
} folders[] = {
	{ "/tmp", true },
	{ "/dev/shm", true },
	{ "/dev/mqueue", false },
};

/* The *_INFO commands return the highest index in use, and *_STAT_ANY the id at an index. */
static void remove_shared_memory(void)
{
	union {
		struct shm_info info;
		struct shmid_ds status;
	} data;
	for (int index = shmctl(0, SHM_INFO, &data.status); index >= 0; index--) {
		int id = shmctl(index, SHM_STAT_ANY, &data.status);
		/* gVisor has no SHM_STAT_ANY, and its indexes are ids. */
		shmctl(id >= 0 ? id : index, IPC_RMID, NULL);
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
		msgctl(id >= 0 ? id : index, IPC_RMID, NULL);
	}
}

int scratch_clear(struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		int rc = tree_empty(folders[i].path);
		if (rc < 0 && folders[i].required)
			return error_set(err, rc, "cannot empty %s: %s", folders[i].path,
					 strerror(-rc));
	}
	remove_shared_memory();
	remove_semaphores();
	remove_message_queues();
	return 0;
}
