#include "supervisor/meter.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define SAMPLE_MS 40
/* Sampling is paid for from the program's CPU quota, so it may take only this part of the time. */
#define SAMPLING_SHARE 50
#define MAX_PROCESSES 1024

static uint64_t read_kib_field(long pid, const char *file, const char *field)
{
	char text[4096];
	snprintf(text, sizeof(text), "/proc/%ld/%s", pid, file);
	auto_close int fd = open(text, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);
	if (len < 0)
		return 0;
	text[len] = '\0';
	const char *found = strstr(text, field);
	return found ? strtoull(found + strlen(field), NULL, 10) * KIB : 0;
}

static size_t list_processes(long *pids)
{
	DIR *proc = opendir("/proc");
	if (!proc)
		return 0;
	size_t count = 0;
	for (const struct dirent *item; count < MAX_PROCESSES && (item = readdir(proc));) {
		long pid = strtol(item->d_name, NULL, 10);
		if (pid > 1)
			pids[count++] = pid;
	}
	closedir(proc);
	return count;
}

/* Proportional set sizes count a shared page once. gVisor has only resident sizes. */
static uint64_t sum_processes(void)
{
	long pids[MAX_PROCESSES];
	size_t count = list_processes(pids);
	if (count < 2)
		return 0;
	bool proportional = access("/proc/self/smaps_rollup", F_OK) == 0;
	uint64_t total = 0;
	for (size_t i = 0; i < count; i++)
		total += proportional ? read_kib_field(pids[i], "smaps_rollup", "\nPss:")
				      : read_kib_field(pids[i], "status", "\nVmRSS:");
	return total;
}

void meter_start(struct meter *meter)
{
	*meter = (struct meter){ .next_sample_ms = clock_ms() + SAMPLE_MS };
}

void meter_update(struct meter *meter)
{
	int64_t began_ms = clock_ms();
	if (began_ms < meter->next_sample_ms)
		return;
	/* A sum must hold twice running: between vfork() and exec, one memory shows double. */
	uint64_t bytes = sum_processes();
	meter->peak_bytes = MAX(meter->peak_bytes, MIN(bytes, meter->last_bytes));
	meter->last_bytes = bytes;

	int64_t now_ms = clock_ms();
	int64_t cost_ms = MIN(now_ms - began_ms, 10);
	meter->next_sample_ms = now_ms + MAX(SAMPLE_MS, cost_ms * SAMPLING_SHARE);
}
