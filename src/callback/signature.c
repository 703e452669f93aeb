#include "callback/signature.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "base/alloc.h"
#include "base/base64.h"
#include "base/digest.h"

#define SECRET_PREFIX "whsec_"
#define NEW_SECRET_BYTES 32
#define MIN_SECRET_BYTES 16

int callback_secret_new(struct buf *out, struct error *err)
{
	unsigned char random[NEW_SECRET_BYTES];
	if (RAND_bytes(random, sizeof(random)) != 1)
		return error_set(err, EIO, "cannot get random bytes");
	buf_add_text(out, SECRET_PREFIX);
	base64_encode(out, (struct slice){ (const char *)random, sizeof(random) });
	return 0;
}

static bool decode_secret(const char *secret, struct buf *key)
{
	struct slice text = slice_of(secret);
	slice_consume(&text, SECRET_PREFIX);
	return base64_decode(key, text) == 0 && key->len >= MIN_SECRET_BYTES;
}

int callback_secrets_check(const struct strv *secrets, struct error *err)
{
	for (size_t i = 0; i < secrets->count; i++) {
		auto_buf struct buf key = { 0 };
		if (!decode_secret(secrets->items[i], &key))
			return error_set(err, EINVAL,
					 "CALLBACK_SECRET: write " SECRET_PREFIX " and at least %d "
					 "bytes in base64; `echo " SECRET_PREFIX
					 "$(openssl rand -base64 32)` makes one",
					 MIN_SECRET_BYTES);
	}
	return 0;
}

/* The HMAC-SHA256 of `head` and then `body`, which may be too large to copy for each secret. */
static bool authenticate(struct slice key_bytes, struct slice head, struct slice body,
			 struct digest *out)
{
	EVP_PKEY *key = EVP_PKEY_new_raw_private_key(
		EVP_PKEY_HMAC, NULL, (const unsigned char *)key_bytes.data, key_bytes.len);
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	size_t len = sizeof(out->bytes);
	bool done = key && context &&
		    EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
		    EVP_DigestSignUpdate(context, head.data, head.len) == 1 &&
		    EVP_DigestSignUpdate(context, body.data, body.len) == 1 &&
		    EVP_DigestSignFinal(context, out->bytes, &len) == 1;
	EVP_MD_CTX_free(context);
	EVP_PKEY_free(key);
	return done;
}

int callback_sign(struct buf *out, const struct strv *secrets, const char *id, int64_t unix_seconds,
		  struct slice body, struct error *err)
{
	if (!secrets->count)
		return error_set(err, ENOKEY,
				 "the tenant has no secret, and the worker has no CALLBACK_SECRET");
	auto_free char *head = xasprintf("%s.%" PRId64 ".", id, unix_seconds);
	for (size_t i = 0; i < secrets->count; i++) {
		auto_buf struct buf key = { 0 };
		struct digest code;
		if (!decode_secret(secrets->items[i], &key) ||
		    !authenticate(buf_slice(&key), slice_of(head), body, &code))
			return error_set(err, EINVAL, "the secret cannot be used to sign");
		buf_add_text(out, i ? " v1," : "v1,");
		base64_encode(out, (struct slice){ (const char *)code.bytes, sizeof(code.bytes) });
	}
	return 0;
}
