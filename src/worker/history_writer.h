/* The process that copies jobs from the backlog in Redis to Postgres, and deletes old history. */
#pragma once

#include "config/settings.h"

/*
 * The body of a prefork child that has dropped its privileges, when DATABASE_URL is set. Outlasts
 * any outage of either server. On a stop it first writes what is waiting, for a few seconds at
 * most, so stop it after the slots. Returns the exit code: PREFORK_EXIT_FATAL for a malformed URL.
 */
int history_writer_run(const struct settings *settings);
