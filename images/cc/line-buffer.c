/* Linked into every program: as on a terminal, a finished line survives a crash or a kill. */
#include <stdio.h>

__attribute__((constructor(101))) static void buffer_by_line(void)
{
	setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
}
