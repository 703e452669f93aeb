/* How any front end has a job accepted: the caller's ceilings and rate, the queue, and refusals. */
#pragma once

#include "api/request_rules.h"
#include "http/exchange.h"
#include "store/queue/accept.h"

struct request_rules rules_for_caller(const struct exchange *exchange);

/* Takes one job from the caller's allowance. False if it has answered instead. */
bool admit_rate(struct exchange *exchange);
/*
 * Offers a job to the queue. It fills in what follows from the exchange and the spec: the tenant,
 * the API, the compiler's memory and the blob store. False if a store failed, and it has answered.
 */
bool offer_job(struct exchange *exchange, struct submission submission, struct admission *out);
/* Answers for a job of `spec` that was not accepted. */
void refuse_admission(struct exchange *exchange, const struct admission *admission,
		      const struct job_spec *spec);
/* The same once the spec has gone. `language` is needed only for ADMISSION_NO_WORKER. */
void refuse_admission_of(struct exchange *exchange, const struct admission *admission,
			 const struct language *language);

/*
 * Calls admit_rate() and offer_job(), and answers a refusal. `request` is what is stored as the
 * job's request: JSON, and without any key. A spec with blobs needs api->blobs. False if it has
 * answered instead.
 */
bool submit_job(struct exchange *exchange, const struct job_spec *spec, struct slice request,
		char id[JOB_ID_SIZE]);
/* The same, for a job that has more than a spec and a request. */
bool submit_as(struct exchange *exchange, struct submission submission, char id[JOB_ID_SIZE]);

/* An empty batch of the caller's jobs. */
struct batch batch_for_caller(const struct exchange *exchange);
/* Fills in what offer_job() does, and fails as batch_add(). It leaves no answer. */
int add_to_batch(const struct exchange *exchange, struct batch *batch, struct submission submission,
		 struct error *err);
/* Offers the jobs within the caller's rate. False if a store failed, and it has answered. */
bool offer_batch(struct exchange *exchange, struct batch *batch);

/* The submissions a minute that a caller without a rate of its own may make. 0 is no limit. */
int64_t default_rate_limit(const struct exchange *exchange);
