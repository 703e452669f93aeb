#include "store/history/merged_list.h"

#include <string.h>

#include "base/log.h"
#include "store/queue/jobs.h"

void merged_list_free(struct merged_list *list)
{
	record_list_free(&list->records);
}

static int find_cursor(struct store *store, struct history *history, struct record_filter *filter,
		       struct merged_list *list, struct error *err)
{
	auto_record struct job_record record = { 0 };
	int r = store_get_record(store, NULL, filter->before, filter->viewer, 1, &record, err);
	filter->before_us = record.created_us;
	if (r == 0 || !history)
		return r;
	int history_r =
		history_find_cursor(history, filter, &filter->before_us, &list->history_err);
	list->history_failed = history_r < 0 && history_r != -ENOENT;
	return history_r == 0 ? 0 : r;
}

/* Negative if `a` is listed before `b`. */
static int compare_places(const struct job_record *a, const struct job_record *b)
{
	if (a->created_us != b->created_us)
		return a->created_us > b->created_us ? -1 : 1;
	return strcmp(b->id, a->id);
}

/* Moves records out of both lists. Of a job that is in both, Redis has the later state. */
static void merge(struct record_list *in_redis, struct record_list *in_history, size_t limit,
		  struct record_list *out)
{
	size_t i = 0, j = 0;
	while (out->count < limit && (i < in_redis->count || j < in_history->count)) {
		int order = i < in_redis->count ? -1 : 1;
		if (i < in_redis->count && j < in_history->count)
			order = compare_places(&in_redis->items[i], &in_history->items[j]);
		struct job_record *next = order <= 0 ? &in_redis->items[i] : &in_history->items[j];
		*record_list_add(out) = *next;
		*next = (struct job_record){ 0 };
		i += order <= 0;
		j += order >= 0;
	}
}

int merged_list_read(struct store *store, struct history *history, struct record_filter filter,
		     struct merged_list *out, struct error *err)
{
	int r = filter.before ? find_cursor(store, history, &filter, out, err) : 0;
	if (r < 0)
		return r;
	auto_record_list struct record_list in_history = { 0 };
	r = history ? history_list(history, &filter, &in_history, &out->history_err) : 0;
	if (r == -EFBIG)
		return error_set(err, EFBIG, "the list is too large");
	out->history_failed = r < 0;
	if (r < 0 && r != -EHOSTDOWN)
		log_warn("listing jobs from Redis alone: %s", out->history_err.message);

	if (in_history.count > 0 && in_history.count == filter.limit)
		filter.since_us = in_history.items[in_history.count - 1].created_us;
	auto_record_list struct record_list in_redis = { 0 };
	r = store_list_jobs(store, &filter, &in_redis, err);
	if (r == -EFBIG || (r < 0 && (!history || out->history_failed)))
		return r;
	if (r < 0)
		record_list_free(&in_redis);
	merge(&in_redis, &in_history, filter.limit, &out->records);
	return 0;
}
