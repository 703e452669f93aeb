#include "base/digest.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

struct digest digest_of(struct slice bytes)
{
	struct digest digest;
	if (!SHA256((const unsigned char *)bytes.data, bytes.len, digest.bytes))
		abort();
	return digest;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
	return CRYPTO_memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

static struct digest_text to_hex(struct digest digest)
{
	struct digest_text hex;
	for (size_t i = 0; i < sizeof(digest.bytes); i++)
		snprintf(hex.text + 2 * i, 3, "%02x", digest.bytes[i]);
	return hex;
}

struct digest_text digest_hex(struct slice bytes)
{
	return to_hex(digest_of(bytes));
}

/* A struct digest_stream is libcrypto's context under another name. */
struct digest_stream *digest_stream_new(void)
{
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	if (!context || !EVP_DigestInit_ex(context, EVP_sha256(), NULL))
		abort();
	return (struct digest_stream *)context;
}

void digest_stream_free(struct digest_stream **stream)
{
	EVP_MD_CTX_free((EVP_MD_CTX *)TAKE_PTR(*stream));
}

void digest_stream_add(struct digest_stream *stream, struct slice bytes)
{
	if (!EVP_DigestUpdate((EVP_MD_CTX *)stream, bytes.data, bytes.len))
		abort();
}

struct digest_text digest_stream_hex(const struct digest_stream *stream)
{
	struct digest digest;
	EVP_MD_CTX *copy = EVP_MD_CTX_new();
	if (!copy || !EVP_MD_CTX_copy_ex(copy, (const EVP_MD_CTX *)stream) ||
	    !EVP_DigestFinal_ex(copy, digest.bytes, NULL))
		abort();
	EVP_MD_CTX_free(copy);
	return to_hex(digest);
}
