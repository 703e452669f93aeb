/* Signatures as Standard Webhooks specifies them. A secret is "whsec_" and its bytes in base64. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/* Adds a new secret of 32 random bytes. */
int callback_secret_new(struct buf *out, struct error *err);
/* -EINVAL if one of CALLBACK_SECRET's secrets is malformed, or short enough to be guessed. */
int callback_secrets_check(const struct strv *secrets, struct error *err);

/* Adds the value of the header webhook-signature: one signature for each secret. */
int callback_sign(struct buf *out, const struct strv *secrets, const char *id, int64_t unix_seconds,
		  struct slice body, struct error *err);
