/* The handlers of Judge0's routes. */
#pragma once

#include "http/exchange.h"

#define JUDGE0_API "judge0"
#define JUDGE0_EXTRA_BASE_PATH "/judge0-extra"
#define JUDGE0_MAX_BATCH 20

/* submit.c */
void judge0_handle_submit(struct exchange *exchange);
void judge0_handle_submit_batch(struct exchange *exchange);
void judge0_answer_waiter(struct answer *out, const struct waiter *waiter);

/* submissions.c */
void judge0_handle_submission(struct exchange *exchange);
void judge0_handle_batch(struct exchange *exchange);
void judge0_handle_page(struct exchange *exchange);
void judge0_handle_delete(struct exchange *exchange);

/* listings.c */
void judge0_handle_languages(struct exchange *exchange);
void judge0_handle_all_languages(struct exchange *exchange);
void judge0_handle_language(struct exchange *exchange);
void judge0_handle_statuses(struct exchange *exchange);

/* service.c */
void judge0_handle_nothing(struct exchange *exchange);
void judge0_handle_about(struct exchange *exchange);
void judge0_handle_version(struct exchange *exchange);
void judge0_handle_config(struct exchange *exchange);
void judge0_handle_workers(struct exchange *exchange);
void judge0_handle_system(struct exchange *exchange);
void judge0_handle_statistics(struct exchange *exchange);
void judge0_handle_isolate(struct exchange *exchange);
void judge0_handle_license(struct exchange *exchange);

/* errors.c */
void judge0_answer_error(struct answer *out, enum api_error error, const char *message,
			 struct slice context);
/* {"error"} */
cJSON *judge0_error_to_json(const char *message);
/* The 400 for a body that cannot be parsed. */
void judge0_fail_bad_body(struct exchange *exchange);
/* False if it has answered that a batch cannot have so many. */
bool judge0_admit_batch_size(struct exchange *exchange, size_t count);
