/* Called as: interact INPUT ANSWER FEEDBACK_FOLDER. stdin and stdout lead to the program. */
#include <signal.h>
#include <stdio.h>

static int reject(const char *folder, const char *message)
{
	char path[4096];
	snprintf(path, sizeof(path), "%sjudgemessage.txt", folder);
	FILE *file = fopen(path, "w");
	if (file)
		fprintf(file, "%s\n", message);
	return 43;
}

int main(int argc, char **argv)
{
	/* A program that has gone must not take its judge along. */
	signal(SIGPIPE, SIG_IGN);
	int secret, guess;
	FILE *input = argc > 3 ? fopen(argv[1], "r") : NULL;
	if (!input || fscanf(input, "%d", &secret) != 1)
		return 1;
	for (int turn = 0; turn < 10; turn++) {
		if (scanf("%9d", &guess) != 1)
			return reject(argv[3], "expected a guess");
		puts(guess < secret ? "higher" : guess > secret ? "lower" : "correct");
		fflush(stdout);
		if (guess == secret)
			return 42;
	}
	return reject(argv[3], "ten guesses were not enough");
}
