/* Threads beside a program's main one. */
#pragma once

#include <pthread.h>

/* As pthread_create(), but with every signal blocked, so that they all go to the main thread. */
int thread_start_without_signals(pthread_t *thread, void *(*run)(void *), void *context);
