/*
 * A pipe that carries a file to a program's stdin. The program gets no descriptor of the file, and
 * its sandbox does none of the work.
 */
#pragma once

#include "worker/sandbox/byte_source.h"

/*
 * Sets `read_fd` to the program's end. What does not fit into the pipe at once follows from a
 * thread; `writer_fd` is then set as well, else to -1. Returns 0 or a negative errno.
 */
int input_pipe_open(const struct byte_source *file, int *read_fd, int *writer_fd);
/* Stops the thread, without waiting for it. An error means that the input was cut short. */
int input_pipe_stop(int *writer_fd);
