/*
 * The subcommands. Each returns the exit code: 0, 1 for a failure or EXIT_BAD_USAGE. argv[0] is
 * the subcommand's name; --config and --help have been dealt with. `settings` is NULL for a
 * subcommand that main.c lists as reading none.
 */
#pragma once

#include "base/exit_status.h"
#include "config/settings.h"

int cli_serve(int argc, char **argv, const struct settings *settings);
int cli_api(int argc, char **argv, const struct settings *settings);
int cli_worker(int argc, char **argv, const struct settings *settings);
int cli_redis(int argc, char **argv, const struct settings *settings);
int cli_nginx(int argc, char **argv, const struct settings *settings);
int cli_run(int argc, char **argv, const struct settings *settings);
int cli_batch(int argc, char **argv, const struct settings *settings);
int cli_judge(int argc, char **argv, const struct settings *settings);
int cli_problem(int argc, char **argv, const struct settings *settings);
int cli_verify(int argc, char **argv, const struct settings *settings);
int cli_images(int argc, char **argv, const struct settings *settings);
int cli_keys(int argc, char **argv, const struct settings *settings);
int cli_dead_letters(int argc, char **argv, const struct settings *settings);
int cli_doctor(int argc, char **argv, const struct settings *settings);
int cli_tables(int argc, char **argv, const struct settings *settings);

/*
 * What `cee NAME --help` prints after its summary, starting with "Usage: cee NAME". Each is
 * defined beside its subcommand.
 */
extern const char cli_serve_help[], cli_api_help[], cli_worker_help[], cli_redis_help[],
	cli_nginx_help[], cli_run_help[], cli_judge_help[], cli_problem_help[], cli_verify_help[],
	cli_images_help[], cli_keys_help[], cli_dead_letters_help[], cli_doctor_help[],
	cli_tables_help[], cli_batch_help[];
