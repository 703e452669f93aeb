#include "base/clock.h"

#include <limits.h>
#include <stdio.h>
#include <time.h>

static int64_t read_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t clock_ns(void)
{
	return read_ns(CLOCK_MONOTONIC);
}

int64_t clock_ms(void)
{
	return clock_ns() / NS_PER_MS;
}

int64_t clock_unix_us(void)
{
	return read_ns(CLOCK_REALTIME) / 1000;
}

int clock_left_ms(int64_t deadline_ms)
{
	int64_t now_ms = clock_ms();
	if (deadline_ms <= now_ms)
		return 0;
	return deadline_ms - now_ms < INT_MAX ? (int)(deadline_ms - now_ms) : INT_MAX;
}

void clock_sleep_ms(int64_t ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * NS_PER_MS }, NULL);
}

void clock_format(int64_t unix_us, char out[RFC3339_SIZE])
{
	time_t seconds = unix_us / US_PER_SECOND;
	struct tm parts = { 0 };
	gmtime_r(&seconds, &parts);
	size_t len = strftime(out, RFC3339_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
	snprintf(out + len, RFC3339_SIZE - len, ".%06dZ", (int)(unix_us % US_PER_SECOND));
}
