/*
 * The client's side of one TLS connection. It only turns bytes into bytes: the caller owns the
 * socket, and so every wait. After a failure, all that is left to do is to free it.
 */
#pragma once

#include <openssl/ssl.h>

#include "base/buf.h"
#include "base/error.h"

struct tls_session;

/* The server's certificate must be for `peer`, which is a host name or an IP address. */
int tls_session_new(SSL_CTX *context, const char *peer, struct tls_session **out,
		    struct error *err);
void tls_session_free(struct tls_session **session);

/*
 * Takes what has come from the server, and adds to `to_send` what must go to it, also on failure.
 * -EAGAIN until the handshake is complete.
 */
int tls_session_handshake(struct tls_session *session, struct slice received, struct buf *to_send,
			  struct error *err);

int tls_session_encrypt(struct tls_session *session, struct slice plain, struct buf *to_send,
			struct error *err);
/*
 * Adds the text of every complete record to `plain`, also those before a failure. It keeps back
 * only an incomplete record, so no text ever waits here while the socket is quiet.
 */
int tls_session_decrypt(struct tls_session *session, struct slice received, struct buf *plain,
			struct error *err);
