/* What all TLS connections to Redis share: whom to trust, and the client's certificate. */
#pragma once

#include <openssl/ssl.h>

#include "base/error.h"
#include "config/settings.h"

/*
 * The first call reads the files that the REDIS_TLS_* settings name. The context then lasts as long
 * as the process, and its children inherit it, so they need no access to those files. -EINVAL for
 * any fault in them.
 */
int tls_context_get(const struct settings *settings, SSL_CTX **out, struct error *err);

/* Fails if a REDIS_TLS_* setting is given: its user believes that the connection is encrypted. */
int tls_context_check_unwanted(const struct settings *settings, struct error *err);

/* The reason for OpenSSL's last failure on this thread, which it then forgets. */
const char *tls_take_reason(void);
