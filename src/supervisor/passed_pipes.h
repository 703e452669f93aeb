/*
 * Pipes that the slot has passed in, to be a program's stdin and stdout.
 *
 * A process that exits closes its pipes before anybody can wait for it. If an interactor saw that,
 * it might end first, and take the blame. So the supervisor holds both pipes open as well, until
 * the slot has noted the end of the run.
 */
#pragma once

#include <stdbool.h>

/* Each is -1 if there is none. */
struct passed_pipes {
	int input_fd, output_fd;
	/* The run is over, and what still comes in is dropped. */
	bool draining;
};

/* A descriptor of the output pipe for the program alone, or -1 with errno set. */
int passed_pipes_open_output(const struct passed_pipes *pipes);
/* Whether every copy of that descriptor has been closed. */
bool passed_pipes_output_is_closed(const struct passed_pipes *pipes);

/* Closes both. With `drain`, the input stays open until its writer has closed it. */
void passed_pipes_release(struct passed_pipes *pipes, bool drain);
/* Call it when the input is readable while `draining`. */
void passed_pipes_drain(struct passed_pipes *pipes);
