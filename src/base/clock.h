/* Time. A deadline is a value of clock_ms(). */
#pragma once

#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)
#define US_PER_SECOND 1000000
#define RFC3339_SIZE 40

/* The monotonic clock, for durations and deadlines. */
int64_t clock_ns(void);
int64_t clock_ms(void);
/* The wall clock, since 1970. */
int64_t clock_unix_us(void);

/* What is left until the deadline, as a timeout for poll(): never negative. */
int clock_left_ms(int64_t deadline_ms);
/* A handled signal ends the sleep early. */
void clock_sleep_ms(int64_t ms);

/* Writes a time in UTC, such as "2026-01-31T09:30:00.123456Z". */
void clock_format(int64_t unix_us, char out[RFC3339_SIZE]);
