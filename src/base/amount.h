/* Arithmetic on amounts of memory and time. */
#pragma once

#include <stdint.h>

/* Files in a tmpfs, and a process's memory, are counted in whole pages of this size. */
#define PAGE_BYTES 4096

/* The difference, or 0 where that would be negative. */
static inline uint64_t less(uint64_t amount, uint64_t taken_away)
{
	return amount > taken_away ? amount - taken_away : 0;
}
