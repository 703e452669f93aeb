/*
 * Stands in for a supervisor that a job has taken over. It says what the job's stdin holds, and
 * then acts on the first byte of that: 'q' quits, 'w' waits, 'r' repeats the last six bytes.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

#define TAIL_BYTES 6

static char script[1 << 24], payload[1 << 18];

static size_t read_script(void)
{
	size_t script_len = 0;
	for (int type = getchar(); type != 'r'; type = getchar()) {
		uint32_t len;
		if (fread(&len, sizeof(len), 1, stdin) != 1)
			_exit(1);
		len = ntohl(len);
		if (fread(type == 'i' ? script + script_len : payload, 1, len, stdin) != len)
			_exit(1);
		script_len += type == 'i' ? len : 0;
	}
	return script_len;
}

int main(void)
{
	size_t len = read_script();
	if (len == 0 || len > sizeof(script) || (script[0] == 'r' && len < TAIL_BYTES))
		return 1;
	fwrite(script + 1, 1, len - 1, stdout);
	while (script[0] == 'r')
		fwrite(script + len - TAIL_BYTES, 1, TAIL_BYTES, stdout);
	fflush(stdout);
	while (script[0] == 'w')
		pause();
	return 0;
}
