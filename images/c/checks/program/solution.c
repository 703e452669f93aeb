#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "text/label.h"

static int depth(int n)
{
	volatile char pad[64] = { 1 };
	return n ? depth(n - 1) + pad[0] : 0;
}

static void *root(void *value)
{
	*(double *)value = pow(*(double *)value, 0.5);
	return NULL;
}

static int usual(void)
{
	double value = 2;
	pthread_t thread;
	if (shm_open("/shared", O_CREAT | O_RDWR, 0600) < 0 || !setlocale(LC_ALL, "en_US.UTF-8") ||
	    pthread_create(&thread, NULL, root, &value) || pthread_join(thread, NULL))
		return 1;
	char word[16] = "";
	FILE *file = tmpfile();
	fputs("scratch", file);
	rewind(file);
	setenv("TZ", "Asia/Kolkata", 1);
	struct tm *when = localtime(&(time_t){ 0 });
	printf("%02d:%02d %.3f %s\n", when->tm_hour, when->tm_min, value,
	       fgets(word, sizeof(word), file));
	return 0;
}

int main(int argc, char **argv)
{
	char line[256];
	const char *mode = argv[1];
	setlocale(LC_ALL, "");
	if (!strcmp(mode, "echo")) {
		while (scanf(" %255[^\n]", line) == 1)
			print_label(line);
	} else if (!strcmp(mode, "devices")) {
		fputs(fgets(line, sizeof(line), fopen("/dev/stdin", "r")),
		      fopen("/dev/stdout", "w"));
	} else if (!strcmp(mode, "args")) {
		for (int i = 2; i < argc; i++)
			puts(argv[i]);
	} else if (!strcmp(mode, "exit")) {
		for (int i = 0; i < 20000; i++)
			puts("0123456789");
		exit(3);
	} else if (!strcmp(mode, "raise")) {
		puts("before");
		fputs("boom\n", stderr);
		abort();
	} else if (!strcmp(mode, "hang")) {
		puts("before");
		sleep(60);
	} else if (!strcmp(mode, "hog")) {
		for (;;)
			explicit_bzero(malloc(8 << 20), 8 << 20);
	} else if (!strcmp(mode, "deep")) {
		printf("%d\n", depth(atoi(argv[2])));
	} else {
		return usual();
	}
	return 0;
}
