/* What the route table calls. Each handler leaves an answer in the exchange. */
#pragma once

#include "http/exchange.h"

/* submit.c and submit_batch.c */
/* Checks the headers and the query, of which it reads `wait`. */
int check_submit_envelope(const struct exchange *exchange, bool *wait, struct error *err);
void handle_submit(struct exchange *exchange);
void handle_submit_batch(struct exchange *exchange);

/* job.c and job_input.c */
void handle_jobs(struct exchange *exchange);
void handle_job(struct exchange *exchange);
void handle_job_request(struct exchange *exchange);
void handle_result(struct exchange *exchange);
void handle_cancel(struct exchange *exchange);
void handle_job_input(struct exchange *exchange);

/* blob.c and blob_upload.c */
void handle_blob(struct exchange *exchange);
void handle_blob_delete(struct exchange *exchange);
void handle_blob_upload(struct exchange *exchange);

/* problem_routes.c */
void handle_problem_put(struct exchange *exchange);
void handle_problem_list(struct exchange *exchange);
void handle_problem(struct exchange *exchange);
void handle_problem_delete(struct exchange *exchange);

/* job_list.c and reports.c */
void handle_job_list(struct exchange *exchange);
void handle_dead_letters(struct exchange *exchange);
void handle_stats(struct exchange *exchange);
void handle_usage(struct exchange *exchange);

/* service.c */
void handle_languages(struct exchange *exchange);
void handle_metrics(struct exchange *exchange);
void handle_health(struct exchange *exchange);
void handle_ready(struct exchange *exchange);
void handle_openapi(struct exchange *exchange);
