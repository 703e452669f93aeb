#include "supervisor/meter.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/amount.h"
#include "base/clock.h"
#include "supervisor/gvisor.h"
#include "supervisor/scratch.h"

/* The time between samples doubles from the first to the second, so that short runs get some. */
#define FIRST_SAMPLE_MS 4
#define SAMPLE_MS 40
/* Sampling is paid for from the program's CPU quota, so it may take only this part of the time. */
#define SAMPLING_SHARE 50
#define MAX_PROCESSES 1024
/* A process with more has too many mappings to read for each sample. */
#define SMALL_LIBRARY_BYTES (16 * MIB)
/* What gVisor counts for the C library alone. A short run may end before any sample sees that. */
#define LEAST_LIBRARY_BYTES (2 * MIB)

/* The start of a file of /proc; empty if it cannot be read. */
struct proc_text {
	char text[4096];
};

static void read_proc(struct proc_text *out, const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? 0 : read(fd, out->text, sizeof(out->text) - 1);
	out->text[MAX(len, 0)] = '\0';
}

static void read_process(struct proc_text *out, long pid, const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%ld/%s", pid, name);
	read_proc(out, path);
}

static uint64_t kib_field(const struct proc_text *file, const char *name)
{
	const char *found = strstr(file->text, name);
	return found ? strtoull(found + strlen(name), NULL, 10) * KIB : 0;
}

static uint64_t supervisor_anonymous_bytes(void)
{
	struct proc_text status;
	read_proc(&status, "/proc/self/status");
	return kib_field(&status, "\nRssAnon:");
}

/* Until this time, gVisor would answer with the count that it made for the last reading. */
static int64_t gvisor_recount_ms;

/*
 * The whole sandbox's anonymous and tmpfs pages: gVisor does not split a process's resident size by
 * kind.
 */
static uint64_t gvisor_anonymous_bytes(void)
{
	while (clock_ms() < gvisor_recount_ms)
		poll(NULL, 0, clock_left_ms(gvisor_recount_ms));
	struct proc_text file;
	read_proc(&file, "/proc/meminfo");
	gvisor_recount_ms = clock_ms() + GVISOR_RECOUNT_MS + 1;
	return kib_field(&file, "\nAnonPages:");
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

struct sample {
	uint64_t anonymous_bytes;
	/* Of tmpfs files and shared memory that are mapped. */
	uint64_t shared_bytes;
	/* The most that any one process has of anonymous pages, of libraries, and of all kinds. */
	uint64_t largest_anonymous_bytes;
	uint64_t library_bytes;
	uint64_t largest_bytes;
	long largest_pid;
};

/* Quick, but a page that processes share is counted for each of them. */
static struct sample sum_resident(const long *pids, size_t count)
{
	struct sample sum = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct proc_text status;
		read_process(&status, pids[i], "status");
		uint64_t anonymous = kib_field(&status, "\nRssAnon:");
		sum.anonymous_bytes += anonymous;
		sum.largest_anonymous_bytes = MAX(sum.largest_anonymous_bytes, anonymous);
		sum.shared_bytes += kib_field(&status, "\nRssShmem:");
		sum.library_bytes = MAX(sum.library_bytes, kib_field(&status, "\nRssFile:"));
		uint64_t resident = kib_field(&status, "\nVmRSS:");
		if (resident > sum.largest_bytes) {
			sum.largest_bytes = resident;
			sum.largest_pid = pids[i];
		}
	}
	return sum;
}

/* Counts each page once, at the cost of a walk through every page table. */
static struct sample sum_proportional(const long *pids, size_t count)
{
	struct sample sum = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct proc_text rollup;
		read_process(&rollup, pids[i], "smaps_rollup");
		sum.anonymous_bytes += kib_field(&rollup, "\nPss_Anon:");
		sum.shared_bytes += kib_field(&rollup, "\nPss_Shmem:");
	}
	return sum;
}

/* A tmpfs file may be mapped too, so the two figures overlap. */
static uint64_t total_of(struct sample sum, uint64_t new_file_bytes)
{
	return sum.anonymous_bytes + MAX(sum.shared_bytes, new_file_bytes);
}

static bool is_read_only_file(const char *mapping)
{
	return (strstr(mapping, " r--p ") || strstr(mapping, " r-xp ")) && strstr(mapping, " /");
}

/* What a process has mapped of files and cannot write, and the first block of its stack. */
static uint64_t files_and_stack_bytes(long pid)
{
	char line[PATH_MAX];
	snprintf(line, sizeof(line), "/proc/%ld/smaps", pid);
	FILE *mappings = fopen(line, "re");
	if (!mappings)
		return 0;
	uint64_t bytes = 0, most_bytes = 0;
	while (fgets(line, sizeof(line), mappings)) {
		/* A mapping begins with a line such as "1000-2000 r-xp 0 00:08 32 /usr/bin/cat". */
		bool begins_mapping = line[strspn(line, "0123456789abcdef")] == '-';
		if (strncmp(line, "Rss:", 4) == 0)
			bytes += MIN(strtoull(line + 4, NULL, 10) * KIB, most_bytes);
		else if (begins_mapping && strstr(line, "[stack]"))
			most_bytes = GVISOR_BLOCK_BYTES;
		else if (begins_mapping)
			most_bytes = is_read_only_file(line) ? UINT64_MAX : 0;
	}
	fclose(mappings);
	return bytes;
}

/*
 * gVisor counts a whole block as resident once a page of it is touched. So the part of a process's
 * resident size that is not its own memory is its libraries and its untouched pages. One block of
 * those may be about to be filled, and is left to the program.
 *
 * That difference is taken off the process's peak, so it must never hold memory that was in use.
 */
static void count_under_gvisor(struct meter *meter, const struct sample *sum,
			       struct frame_usage *usage)
{
	uint64_t bytes = less(gvisor_anonymous_bytes(), meter->anonymous_bytes_before);
	usage->sampled_bytes = MAX(usage->sampled_bytes, bytes);
	uint64_t new_file_bytes = less(scratch_file_bytes(), meter->file_bytes_before);

	/* Meanwhile the process may have freed its memory, or ended. */
	struct proc_text status;
	read_process(&status, sum->largest_pid, "status");
	uint64_t resident_bytes = MIN(sum->largest_bytes, kib_field(&status, "\nVmRSS:"));
	/* Blocks that were untouched may be filled later, so the sample nearest the peak stands. */
	if (resident_bytes < meter->largest_bytes)
		return;
	meter->largest_bytes = resident_bytes;
	meter->unused_bytes =
		less(resident_bytes, less(bytes, new_file_bytes) + GVISOR_BLOCK_BYTES);
}

static void sample_gvisor(struct meter *meter, const struct sample *sum, struct frame_usage *usage)
{
	if (meter->unused_bytes < SMALL_LIBRARY_BYTES) {
		uint64_t bytes = files_and_stack_bytes(sum->largest_pid);
		meter->files_and_stack_bytes = MAX(meter->files_and_stack_bytes, bytes);
	}
	if (clock_ms() >= gvisor_recount_ms)
		count_under_gvisor(meter, sum, usage);
	usage->library_bytes = MAX(meter->unused_bytes, meter->files_and_stack_bytes);
}

void meter_sample(struct meter *meter, struct frame_usage *usage)
{
	long pids[MAX_PROCESSES];
	size_t count = list_processes(pids);
	struct sample sum = sum_resident(pids, count);
	if (under_gvisor()) {
		sample_gvisor(meter, &sum, usage);
		return;
	}
	uint64_t new_file_bytes = less(scratch_file_bytes(), meter->file_bytes_before);
	uint64_t bytes = total_of(sum, new_file_bytes);
	if (count > 1 && bytes > usage->sampled_bytes) {
		/*
		 * It must hold twice running: between vfork() and exec, two processes show one
		 * memory.
		 */
		uint64_t now_bytes = total_of(sum_proportional(pids, count), new_file_bytes);
		bytes = MAX(MIN(now_bytes, meter->last_sum_bytes), sum.largest_anonymous_bytes);
		meter->last_sum_bytes = now_bytes;
	}
	usage->sampled_bytes = MAX(usage->sampled_bytes, bytes);
	usage->library_bytes = MAX(usage->library_bytes, sum.library_bytes);
}

void meter_start(struct meter *meter, struct frame_usage *usage)
{
	*meter = (struct meter){ .file_bytes_before = scratch_file_bytes() };
	meter->anonymous_bytes_before =
		under_gvisor() ? gvisor_anonymous_bytes() : supervisor_anonymous_bytes();
	if (under_gvisor())
		usage->library_bytes = meter->files_and_stack_bytes = LEAST_LIBRARY_BYTES;
	meter->started_ms = clock_ms();
	meter->next_sample_ms = meter->started_ms + FIRST_SAMPLE_MS;
	usage->held_bytes =
		meter->anonymous_bytes_before + (under_gvisor() ? 0 : meter->file_bytes_before);
}

void meter_update(struct meter *meter, struct frame_usage *usage)
{
	int64_t began_ms = clock_ms();
	if (began_ms < meter->next_sample_ms)
		return;
	int64_t began_cpu_ns = meter_own_cpu_ns();
	meter_sample(meter, usage);
	int64_t now_ms = clock_ms();
	int64_t age_ms = now_ms - meter->started_ms;
	/* By CPU time where there is a clock for it, so that a busy host gets as many samples. */
	int64_t cost_ms = under_gvisor() ? now_ms - began_ms
					 : (meter_own_cpu_ns() - began_cpu_ns) / NS_PER_MS;
	cost_ms = MIN(cost_ms, 10);
	meter->next_sample_ms = now_ms + MIN(age_ms, MAX(SAMPLE_MS, cost_ms * SAMPLING_SHARE));
}

void meter_finish(const struct meter *meter, struct frame_usage *usage)
{
	usage->new_file_bytes = less(scratch_file_bytes(), meter->file_bytes_before);
}

int64_t meter_rough_cpu_ns(void)
{
	struct timespec used = { 0 };
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}

int64_t meter_own_cpu_ns(void)
{
	return under_gvisor() ? 0 : meter_rough_cpu_ns();
}

bool meter_has_memory(long pid)
{
	struct proc_text sizes;
	read_process(&sizes, pid, "statm");
	return strtoull(sizes.text, NULL, 10) > 0;
}
