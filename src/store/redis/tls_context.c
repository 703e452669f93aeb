#include "store/redis/tls_context.h"

#include <openssl/err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static SSL_CTX *shared_context;
static pthread_mutex_t shared_context_lock = PTHREAD_MUTEX_INITIALIZER;

const char *tls_take_reason(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_error());
	ERR_clear_error();
	return reason ? reason : "OpenSSL gives no reason";
}

/* OpenSSL's own errors hardly tell a file that it cannot read from one that it cannot parse. */
static int check_readable(const char *setting, const char *path, struct error *err)
{
	FILE *file = fopen(path, "re");
	int code = !file || (fgetc(file) == EOF && ferror(file)) ? errno : 0;
	if (file)
		fclose(file);
	if (code)
		return error_set(err, EINVAL, "%s: cannot read %s: %s", setting, path,
				 strerror(code));
	return 0;
}

static int load_authorities(SSL_CTX *context, const char *path, struct error *err)
{
	if (!*path) {
		if (SSL_CTX_set_default_verify_paths(context) != 1)
			return error_set(err, EINVAL, "cannot load the system's CAs: %s",
					 tls_take_reason());
		return 0;
	}
	int r = check_readable("REDIS_TLS_CA_FILE", path, err);
	if (r < 0)
		return r;
	if (SSL_CTX_load_verify_locations(context, path, NULL) != 1)
		return error_set(err, EINVAL, "REDIS_TLS_CA_FILE: %s is no PEM certificate (%s)",
				 path, tls_take_reason());
	/* Some providers hand out only an intermediate CA, without its root. */
	X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
	return 0;
}

/* Without this, OpenSSL would ask for the passphrase on the terminal. */
static int refuse_passphrase(UNUSED char *out, UNUSED int size, UNUSED int writing, void *asked)
{
	*(bool *)asked = true;
	return -1;
}

static int read_key(const char *path, EVP_PKEY **out, struct error *err)
{
	int r = check_readable("REDIS_TLS_KEY_FILE", path, err);
	if (r < 0)
		return r;
	bool encrypted = false;
	BIO *file = BIO_new_file(path, "re");
	*out = file ? PEM_read_bio_PrivateKey(file, NULL, refuse_passphrase, &encrypted) : NULL;
	BIO_free(file);
	if (!*out)
		return error_set(err, EINVAL, "REDIS_TLS_KEY_FILE: %s %s", path,
				 encrypted ? "has a passphrase; remove it with `openssl pkey`"
					   : "holds no PEM private key");
	return 0;
}

static int load_identity(SSL_CTX *context, const char *certificate_path, const char *key_path,
			 struct error *err)
{
	int r = check_readable("REDIS_TLS_CERT_FILE", certificate_path, err);
	if (r < 0)
		return r;
	if (SSL_CTX_use_certificate_chain_file(context, certificate_path) != 1)
		return error_set(err, EINVAL,
				 "REDIS_TLS_CERT_FILE: %s is no usable PEM certificate (%s)",
				 certificate_path, tls_take_reason());
	EVP_PKEY *key = NULL;
	r = read_key(key_path, &key, err);
	if (r < 0)
		return r;
	bool matches = SSL_CTX_use_PrivateKey(context, key) == 1 &&
		       SSL_CTX_check_private_key(context) == 1;
	EVP_PKEY_free(key);
	if (!matches)
		return error_set(err, EINVAL,
				 "REDIS_TLS_KEY_FILE: %s is not the key of the certificate %s",
				 key_path, certificate_path);
	return 0;
}

static int configure(SSL_CTX *context, const struct settings *settings, struct error *err)
{
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	/* Renegotiation would make a write wait for a read. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
	/* The system's policy may already ask for more. */
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION &&
	    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1)
		return error_set(err, EINVAL, "cannot require TLS 1.2: %s", tls_take_reason());
	int r = load_authorities(context, settings->redis_tls_ca_file, err);
	if (r < 0)
		return r;
	const char *certificate = settings->redis_tls_cert_file;
	const char *key = settings->redis_tls_key_file;
	if (*certificate)
		return load_identity(context, certificate, *key ? key : certificate, err);
	return *key ? error_set(err, EINVAL, "REDIS_TLS_KEY_FILE needs REDIS_TLS_CERT_FILE") : 0;
}

static int create(const struct settings *settings, SSL_CTX **out, struct error *err)
{
	ERR_clear_error();
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	if (!context)
		return error_set(err, EINVAL, "cannot set up TLS: %s", tls_take_reason());
	int r = configure(context, settings, err);
	ERR_clear_error();
	if (r < 0)
		SSL_CTX_free(context);
	else
		*out = context;
	return r;
}

int tls_context_get(const struct settings *settings, SSL_CTX **out, struct error *err)
{
	pthread_mutex_lock(&shared_context_lock);
	int r = shared_context ? 0 : create(settings, &shared_context, err);
	if (r == 0)
		*out = shared_context;
	pthread_mutex_unlock(&shared_context_lock);
	return r;
}

int tls_context_check_unwanted(const struct settings *settings, struct error *err)
{
	if (*settings->redis_tls_ca_file || *settings->redis_tls_cert_file ||
	    *settings->redis_tls_key_file || *settings->redis_tls_server_name)
		return error_set(
			err, EINVAL,
			"a REDIS_TLS_* setting is given, but REDIS_URL does not start with "
			"rediss:// or rediss+sentinel://");
	return 0;
}
