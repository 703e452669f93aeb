#include "callback/body.h"

#include <string.h>

#include "store/queue/jobs.h"

int body_make(struct store *store, struct blobs *blobs, struct delivery *delivery,
	      struct error *err)
{
	auto_record struct job_record record = { 0 };
	int r = store_get_record(store, blobs, delivery->try->id, NULL, 0, &record, err);
	if (r < 0)
		return r;
	/* A failover of Redis can undo a job's end, and its callback's claim with it. */
	if (!record.result)
		return error_set(err, ENODATA, "the job has no result");
	/* It would make each try's body differ from the last. */
	free(TAKE_PTR(record.callback));
	delivery->form->print_body(&delivery->body, &record);
	return 0;
}

int body_fetcher_open(struct body_fetcher *fetcher, const struct settings *settings, CURLM *multi,
		      struct error *err)
{
	fetcher->multi = multi;
	int r = store_open(settings, &fetcher->store, err);
	return r < 0 ? r : blobs_open(fetcher->store, &fetcher->blobs, err);
}

void body_fetcher_close(struct body_fetcher *fetcher)
{
	blobs_close(&fetcher->blobs);
	store_close(&fetcher->store);
}

static void *fetch(void *context)
{
	struct body_fetcher *fetcher = context;
	fetcher->result =
		body_make(fetcher->store, fetcher->blobs, fetcher->delivery, &fetcher->err);
	fetcher->is_done = true;
	curl_multi_wakeup(fetcher->multi);
	return NULL;
}

int body_fetcher_start(struct body_fetcher *fetcher, struct delivery *delivery, struct error *err)
{
	fetcher->delivery = delivery;
	fetcher->is_done = false;
	int code = pthread_create(&fetcher->thread, NULL, fetch, fetcher);
	if (code == 0)
		return 0;
	fetcher->delivery = NULL;
	return error_set(err, code, "cannot start a thread: %s", strerror(code));
}

struct delivery *body_fetcher_collect(struct body_fetcher *fetcher)
{
	if (!fetcher->delivery || !fetcher->is_done)
		return NULL;
	pthread_join(fetcher->thread, NULL);
	return TAKE_PTR(fetcher->delivery);
}
