/*
 * WORKER_MEMORY_MB, shared out among a launcher's sandboxes. A job is counted with its whole memory
 * limit, used or not, so that the jobs which run together can never exhaust the host. Those that do
 * not fit wait, and are admitted strictly in the order in which they came.
 */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "launcher/monitor.h"

/* A job's place in the queue. */
struct memory_waiter {
	uint64_t bytes;
	TAILQ_ENTRY(memory_waiter) in_queue;
};

/* Must not move in memory. */
struct memory_budget {
	struct monitor monitor;
	uint64_t total_bytes;
	uint64_t taken_bytes;
	TAILQ_HEAD(, memory_waiter) queue;
};

void memory_budget_init(struct memory_budget *budget, uint64_t total_bytes);

/* For a warm sandbox: takes the bytes only if they are free and no job is waiting. */
bool memory_budget_try_take(struct memory_budget *budget, uint64_t bytes);
/* For memory that is in use already, whether it fits or not. */
void memory_budget_take(struct memory_budget *budget, uint64_t bytes);
void memory_budget_give_back(struct memory_budget *budget, uint64_t bytes);

/* Queues a job. More than the whole budget becomes the whole budget, so such a job runs alone. */
void memory_budget_join(struct memory_budget *budget, struct memory_waiter *waiter, uint64_t bytes);
bool memory_budget_is_next(struct memory_budget *budget, const struct memory_waiter *waiter);
/*
 * Waits until the deadline at most. True once `waiter->bytes` are taken for the job, which has then
 * left the queue. It may return false early, when there is reason to look at the warm pool again.
 */
bool memory_budget_admit(struct memory_budget *budget, struct memory_waiter *waiter,
			 int64_t deadline_ms);
/* For a job that gives up waiting. */
void memory_budget_leave(struct memory_budget *budget, struct memory_waiter *waiter);
uint32_t memory_budget_waiting(struct memory_budget *budget);
uint64_t memory_budget_taken(struct memory_budget *budget);
