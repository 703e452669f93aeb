#include "label.h"

#include <stdio.h>
#include <stdlib.h>

void print_label(const char *line)
{
	printf("→ %s %zu\n", line, mbstowcs(NULL, line, 0));
}
