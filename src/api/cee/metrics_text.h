/* The answer of /metrics: the table of metrics, and Prometheus's text format. */
#pragma once

#include "store/queue/metrics.h"

struct metric_definition {
	const char *name;
	/* "counter", "gauge" or "histogram". */
	const char *type;
	const char *help;
	/* Adds the metric's samples, from the field of `struct metrics` that is at `offset`. */
	void (*print)(struct buf *out, const struct metric_definition *metric, const void *field);
	size_t offset;
	/* The field is in microseconds, and is printed in seconds. */
	bool in_seconds;
	/* The labels' names, up to a NULL. */
	const char *labels[3];
};

/* In the order in which they are printed. */
extern const struct metric_definition metric_definitions[];
extern const size_t metric_definition_count;

void metrics_print_text(struct buf *out, const struct metrics *metrics);
