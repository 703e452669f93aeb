#include "store/redis/tls_session.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "base/alloc.h"
#include "store/redis/tls_context.h"

struct tls_session {
	SSL *ssl;
	char *peer;
	/* From the server's request for a client certificate until its first text. */
	bool certificate_in_question;
};

static int note_certificate_request(UNUSED SSL *ssl, void *session)
{
	((struct tls_session *)session)->certificate_in_question = true;
	return 1;
}

static bool expect_peer(SSL *ssl, char *peer)
{
	/* SNI carries names only, so an address goes without. */
	if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), peer) == 1)
		return true;
	size_t len = strlen(peer);
	if (len > 0 && peer[len - 1] == '.')
		peer[len - 1] = '\0';
	/* To OpenSSL, an empty name means any name, and a leading dot any name in that domain. */
	if (peer[0] == '\0' || peer[0] == '.')
		return false;
	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return SSL_set1_host(ssl, peer) == 1 && SSL_set_tlsext_host_name(ssl, peer) == 1;
}

int tls_session_new(SSL_CTX *context, const char *peer, struct tls_session **out, struct error *err)
{
	CLEANUP(tls_session_free) struct tls_session *session = xcalloc(1, sizeof(*session));
	session->peer = xstrdup(peer);
	session->ssl = SSL_new(context);
	if (session->ssl)
		SSL_set_bio(session->ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
	if (!session->ssl || !SSL_get_rbio(session->ssl) || !SSL_get_wbio(session->ssl))
		return error_set(err, ENOMEM, "cannot set up TLS: %s", tls_take_reason());
	if (!expect_peer(session->ssl, session->peer))
		return error_set(err, ENOTCONN, "\"%s\" is no name that a certificate can have",
				 peer);
	SSL_set_cert_cb(session->ssl, note_certificate_request, session);
	SSL_set_connect_state(session->ssl);
	*out = TAKE_PTR(session);
	return 0;
}

/*
 * Sends no close_notify. Redis's protocol shows by itself where a command ends, and a child that
 * frees an inherited session must not end its parent's.
 */
void tls_session_free(struct tls_session **session)
{
	if (!*session)
		return;
	SSL_free((*session)->ssl);
	free((*session)->peer);
	free(TAKE_PTR(*session));
}

static void describe_bad_certificate(const struct tls_session *session, long fault,
				     struct error *err)
{
	const char *reason = X509_verify_cert_error_string(fault);
	switch (fault) {
	case X509_V_ERR_HOSTNAME_MISMATCH:
	case X509_V_ERR_IP_ADDRESS_MISMATCH:
		error_format(err,
			     "its TLS certificate is not for %s; use a name that it has, in "
			     "REDIS_URL or REDIS_TLS_SERVER_NAME",
			     session->peer);
		break;
	case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
	case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
	case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
	case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
	case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
		error_format(err,
			     "its TLS certificate is from an unknown CA (%s); put that CA's "
			     "certificate in REDIS_TLS_CA_FILE",
			     reason);
		break;
	default:
		error_format(err, "its TLS certificate is not valid: %s", reason);
	}
}

static void describe_alert(const struct tls_session *session, int alert, struct error *err)
{
	const char *reason = tls_take_reason();
	if (alert == SSL_AD_PROTOCOL_VERSION)
		error_format(err, "it shares no TLS version with cee, which needs 1.2 or later");
	else if (!session->certificate_in_question)
		error_format(err, "it refuses the TLS connection: %s", reason);
	else if (SSL_get_certificate(session->ssl))
		error_format(err, "it refuses the client certificate in REDIS_TLS_CERT_FILE: %s",
			     reason);
	else
		error_format(err, "it requires a client certificate; set REDIS_TLS_CERT_FILE and "
				  "REDIS_TLS_KEY_FILE");
}

/* Turns what a failed call of OpenSSL returned into -EAGAIN, or into a failure with its cause. */
static int explain(const struct tls_session *session, int returned, struct error *err)
{
	int kind = SSL_get_error(session->ssl, returned);
	if (kind == SSL_ERROR_WANT_READ)
		return -EAGAIN;
	unsigned long code = ERR_peek_error();
	int reason = ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0;
	long fault = SSL_get_verify_result(session->ssl);
	if (kind == SSL_ERROR_ZERO_RETURN)
		error_format(err, "it closed the connection");
	else if (fault != X509_V_OK)
		describe_bad_certificate(session, fault, err);
	else if (reason >= SSL_AD_REASON_OFFSET)
		describe_alert(session, reason - SSL_AD_REASON_OFFSET, err);
	else if (reason == SSL_R_UNSUPPORTED_PROTOCOL)
		describe_alert(session, SSL_AD_PROTOCOL_VERSION, err);
	else if (reason == SSL_R_WRONG_VERSION_NUMBER)
		error_format(err, "it does not speak TLS; for a plain port, use redis://");
	else
		error_format(err, "TLS failed: %s", tls_take_reason());
	/* libpq reads the same list of errors. */
	ERR_clear_error();
	return -ECONNRESET;
}

static int put_input(struct tls_session *session, struct slice received, struct error *err)
{
	size_t written = 0;
	if (received.len > 0 &&
	    BIO_write_ex(SSL_get_rbio(session->ssl), received.data, received.len, &written) != 1)
		return error_set(err, ENOMEM, "TLS failed: %s", tls_take_reason());
	return 0;
}

static void take_output(struct tls_session *session, struct buf *to_send)
{
	BIO *output = SSL_get_wbio(session->ssl);
	size_t count = BIO_ctrl_pending(output);
	if (count > 0 && BIO_read_ex(output, buf_reserve(to_send, count), count, &count) == 1)
		buf_commit(to_send, count);
}

int tls_session_handshake(struct tls_session *session, struct slice received, struct buf *to_send,
			  struct error *err)
{
	ERR_clear_error();
	int r = put_input(session, received, err);
	if (r < 0)
		return r;
	int returned = SSL_do_handshake(session->ssl);
	r = returned == 1 ? 0 : explain(session, returned, err);
	take_output(session, to_send);
	return r;
}

int tls_session_encrypt(struct tls_session *session, struct slice plain, struct buf *to_send,
			struct error *err)
{
	if (plain.len == 0)
		return 0;
	ERR_clear_error();
	size_t written = 0;
	if (SSL_write_ex(session->ssl, plain.data, plain.len, &written) != 1)
		return error_set(err, ECONNRESET, "TLS failed: %s", tls_take_reason());
	take_output(session, to_send);
	return 0;
}

int tls_session_decrypt(struct tls_session *session, struct slice received, struct buf *plain,
			struct error *err)
{
	ERR_clear_error();
	int r = put_input(session, received, err);
	if (r < 0)
		return r;
	size_t count = 0;
	while (SSL_read_ex(session->ssl, buf_reserve(plain, SSL3_RT_MAX_PLAIN_LENGTH),
			   SSL3_RT_MAX_PLAIN_LENGTH, &count) == 1) {
		buf_commit(plain, count);
		session->certificate_in_question = false;
	}
	r = explain(session, 0, err);
	return r == -EAGAIN ? 0 : r;
}
