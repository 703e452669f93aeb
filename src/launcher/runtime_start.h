/*
 * Starting and ending the waiting runtime of a warm sandbox: see protocol/waiting_runtime.h.
 *
 * A warm sandbox's greeting is left unread, for the slot. Each of these calls takes it, sends one
 * frame, and waits for the new greeting that answers it. Nothing that is read is looked at. After
 * an error the sandbox is of no more use.
 */
#pragma once

#include "launcher/backend.h"

int runtime_start(struct backend *backend, const struct settings *settings,
		  const struct language *language, struct sandbox *sandbox, struct head_start *out,
		  struct error *err);
int runtime_dismiss(const struct settings *settings, struct sandbox *sandbox);
