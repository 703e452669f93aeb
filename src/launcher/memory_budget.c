#include "launcher/memory_budget.h"

#include <sys/param.h>

#include "base/clock.h"

void memory_budget_init(struct memory_budget *budget, uint64_t total_bytes)
{
	*budget = (struct memory_budget){ monitor_new(), total_bytes };
	TAILQ_INIT(&budget->queue);
}

static bool fits(const struct memory_budget *budget, uint64_t bytes)
{
	return budget->taken_bytes + bytes <= budget->total_bytes;
}

bool memory_budget_try_take(struct memory_budget *budget, uint64_t bytes)
{
	MONITOR_HOLD(&budget->monitor);
	if (!TAILQ_EMPTY(&budget->queue) || !fits(budget, bytes))
		return false;
	budget->taken_bytes += bytes;
	return true;
}

void memory_budget_take(struct memory_budget *budget, uint64_t bytes)
{
	MONITOR_HOLD(&budget->monitor);
	budget->taken_bytes += bytes;
}

void memory_budget_give_back(struct memory_budget *budget, uint64_t bytes)
{
	MONITOR_HOLD(&budget->monitor);
	budget->taken_bytes -= bytes;
	monitor_notify(&budget->monitor);
}

void memory_budget_join(struct memory_budget *budget, struct memory_waiter *waiter, uint64_t bytes)
{
	MONITOR_HOLD(&budget->monitor);
	waiter->bytes = MIN(bytes, budget->total_bytes);
	TAILQ_INSERT_TAIL(&budget->queue, waiter, in_queue);
}

bool memory_budget_is_next(struct memory_budget *budget, const struct memory_waiter *waiter)
{
	MONITOR_HOLD(&budget->monitor);
	return TAILQ_FIRST(&budget->queue) == waiter;
}

static bool may_start(const struct memory_budget *budget, const struct memory_waiter *waiter)
{
	return TAILQ_FIRST(&budget->queue) == waiter && fits(budget, waiter->bytes);
}

bool memory_budget_admit(struct memory_budget *budget, struct memory_waiter *waiter,
			 int64_t deadline_ms)
{
	MONITOR_HOLD(&budget->monitor);
	if (!may_start(budget, waiter) && clock_ms() < deadline_ms)
		monitor_wait(&budget->monitor, deadline_ms);
	if (!may_start(budget, waiter))
		return false;
	budget->taken_bytes += waiter->bytes;
	TAILQ_REMOVE(&budget->queue, waiter, in_queue);
	monitor_notify(&budget->monitor);
	return true;
}

void memory_budget_leave(struct memory_budget *budget, struct memory_waiter *waiter)
{
	MONITOR_HOLD(&budget->monitor);
	TAILQ_REMOVE(&budget->queue, waiter, in_queue);
	monitor_notify(&budget->monitor);
}

uint32_t memory_budget_waiting(struct memory_budget *budget)
{
	MONITOR_HOLD(&budget->monitor);
	uint32_t count = 0;
	for (struct memory_waiter *waiter = TAILQ_FIRST(&budget->queue); waiter;
	     waiter = TAILQ_NEXT(waiter, in_queue))
		count++;
	return count;
}

uint64_t memory_budget_taken(struct memory_budget *budget)
{
	MONITOR_HOLD(&budget->monitor);
	return budget->taken_bytes;
}
