/*
 * A program for the tests of limits. Its arguments are pairs of an action and an amount, which it
 * carries out in order. It prints "done" if it gets through them.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB (1L << 20)
#define PAGE 4096
#define NS_PER_MS 1000000L
#define JUMP_NS 5000

static void require(int condition, const char *what)
{
	if (!condition) {
		perror(what);
		exit(1);
	}
}

static long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/*
 * gVisor's CPU clock also runs while a process waits for a core. So the steps of the real clock
 * must add up as well, without the jumps that are such waits. Beside other sandboxes these are
 * many and short, so a jump is whatever takes much longer than the quickest step.
 */
static void spin(long ms)
{
	clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000);
	long spent_ns = 0, quickest_ns = NS_PER_MS, last_ns = now_ns();
	while (spent_ns < ms * NS_PER_MS || clock() < end) {
		long step_ns = now_ns() - last_ns;
		last_ns += step_ns;
		quickest_ns = MIN(quickest_ns, step_ns);
		spent_ns += step_ns < 4 * quickest_ns + JUMP_NS ? step_ns : 0;
	}
}

static void rest(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

static void spin_twice(long ms)
{
	pid_t child = fork();
	spin(ms);
	if (child == 0)
		_exit(0);
	wait(NULL);
}

/* Short-lived children that nobody waits for, so no parent's count has their time. */
static void spin_unseen(long ms)
{
	signal(SIGCHLD, SIG_IGN);
	for (long spent = 0; spent < ms; spent += 50) {
		if (fork() == 0) {
			spin(50);
			_exit(0);
		}
		wait(NULL);
	}
}

static volatile char *map(long mb, int sharing)
{
	void *memory = mmap(NULL, (size_t)(mb * MIB), PROT_READ | PROT_WRITE,
			    sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	require(memory != MAP_FAILED, "mmap");
	return memory;
}

static void fill(volatile char *memory, long mb)
{
	for (long at = 0; at < mb * MIB; at += PAGE)
		memory[at] = 1;
}

static void reserve(long mb)
{
	map(mb, MAP_PRIVATE);
}

static void touch(long mb)
{
	fill(map(mb, MAP_PRIVATE), mb);
}

static void touch_shared(long mb)
{
	fill(map(mb, MAP_SHARED), mb);
}

static void touch_briefly(long mb)
{
	volatile char *memory = map(mb, MAP_PRIVATE);
	fill(memory, mb);
	munmap((void *)memory, (size_t)(mb * MIB));
}

/* Both processes hold their memory at the same time. */
static void touch_twice(long mb)
{
	int ready[2];
	char byte = 0;
	require(pipe(ready) == 0, "pipe");
	pid_t child = fork();
	touch(mb);
	if (child == 0) {
		require(write(ready[1], &byte, 1) == 1, "write");
		pause();
	}
	close(ready[1]);
	require(read(ready[0], &byte, 1) == 1, "read");
	rest(300);
}

static void start_children(long count)
{
	for (long i = 0; i < count; i++) {
		pid_t child = fork();
		require(child >= 0, "fork");
		if (child == 0)
			pause();
	}
}

static void write_bytes(int fd, long count)
{
	static char block[65536];
	memset(block, 'x', sizeof(block));
	while (count > 0) {
		ssize_t written = write(
			fd, block, count < (long)sizeof(block) ? (size_t)count : sizeof(block));
		require(written > 0, "write");
		count -= written;
	}
}

static void print(long bytes)
{
	write_bytes(STDOUT_FILENO, bytes);
}

static void complain(long bytes)
{
	write_bytes(STDERR_FILENO, bytes);
}

static void save(long bytes)
{
	write_bytes(open("/tmp/saved", O_WRONLY | O_CREAT, 0600), bytes);
}

/* NOLINTNEXTLINE(misc-no-recursion): the stack is what is tried. */
static int descend(long pages)
{
	volatile char page[PAGE];
	page[0] = 1;
	return pages ? descend(pages - 1) + page[0] : 0;
}

static void recurse(long mb)
{
	require(descend(mb * MIB / PAGE) > 0, "descend");
}

/* Asks for every core, and prints those that it may then use. */
static void list_cores(long most)
{
	cpu_set_t cores;
	memset(&cores, 0xff, sizeof(cores));
	sched_setaffinity(0, sizeof(cores), &cores);
	require(sched_getaffinity(0, sizeof(cores), &cores) == 0, "sched_getaffinity");
	for (long core = 0; core < most; core++)
		if (CPU_ISSET((size_t)core, &cores))
			printf("%ld ", core);
}

static const struct {
	const char *name;
	void (*act)(long amount);
} actions[] = {
	{ "spin", spin },
	{ "spin_twice", spin_twice },
	{ "spin_unseen", spin_unseen },
	{ "rest", rest },
	{ "reserve", reserve },
	{ "touch", touch },
	{ "touch_shared", touch_shared },
	{ "touch_briefly", touch_briefly },
	{ "touch_twice", touch_twice },
	{ "start_children", start_children },
	{ "print", print },
	{ "complain", complain },
	{ "save", save },
	{ "recurse", recurse },
	{ "list_cores", list_cores },
};

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		size_t found = 0;
		while (strcmp(actions[found].name, argv[i]) != 0)
			require(++found < sizeof(actions) / sizeof(*actions), argv[i]);
		actions[found].act(strtol(argv[i + 1], NULL, 10));
	}
	puts("done");
	return 0;
}
