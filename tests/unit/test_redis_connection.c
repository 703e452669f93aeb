/* A TLS connection, against a server that sends its records at moments that Redis seldom picks. */
#include <openssl/x509v3.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/io.h"
#include "store/redis/connection.h"
#include "unit.h"

#define TIMEOUT_MS 60000

static struct redis_connection *client;
static SSL *server;
static int server_fd;

/* One that is its own CA, and serves both sides. */
static SSL_CTX *context_with_certificate(const char *name)
{
	EVP_PKEY *key = EVP_EC_gen("P-256");
	X509 *certificate = X509_new();
	X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
				   (const unsigned char *)name, -1, -1, 0);
	X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
	X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
	X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
	X509_set_pubkey(certificate, key);
	X509_sign(certificate, key, EVP_sha256());
	SSL_CTX *context = SSL_CTX_new(TLS_method());
	SSL_CTX_use_certificate(context, certificate);
	SSL_CTX_use_PrivateKey(context, key);
	X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
	X509_free(certificate);
	EVP_PKEY_free(key);
	return context;
}

static void *accept_handshake(UNUSED void *unused)
{
	SSL_accept(server);
	return NULL;
}

static int connect_pair(UNUSED void **state)
{
	char folder[] = "/tmp/cee-test-XXXXXX";
	assert_non_null(mkdtemp(folder));
	auto_free char *path = xasprintf("%s/socket", folder);
	auto_close int listener = io_listen_unix(path, 0600, 1, NULL);
	assert_int_equal(redis_connect(path, false, NULL, TIMEOUT_MS, &client, NULL), 0);
	server_fd = accept(listener, NULL, NULL);
	remove_tree(folder);

	SSL_CTX *context = context_with_certificate("redis.test");
	server = SSL_new(context);
	SSL_set_fd(server, server_fd);
	pthread_t thread;
	assert_int_equal(pthread_create(&thread, NULL, accept_handshake, NULL), 0);
	assert_int_equal(redis_start_tls(client, context, "redis.test", TIMEOUT_MS, NULL), 0);
	pthread_join(thread, NULL);
	SSL_CTX_free(context);
	/* From here on, the server's records wait until deliver() passes them on. */
	SSL_set0_wbio(server, BIO_new(BIO_s_mem()));
	return 0;
}

static int close_pair(UNUSED void **state)
{
	redis_close(&client);
	SSL_free(server);
	close_fd(&server_fd);
	return 0;
}

static void server_says(const char *text)
{
	assert_int_equal(SSL_write(server, text, (int)strlen(text)), strlen(text));
}

/* Sends all but the last `held_back` bytes, in one piece. */
static void deliver(int held_back)
{
	char bytes[4096];
	BIO *records = SSL_get_wbio(server);
	int count = BIO_read(records, bytes, BIO_pending(records) - held_back);
	assert_true(count > 0);
	assert_int_equal(write(server_fd, bytes, (size_t)count), count);
}

/* 0 stands for no reply. */
static void assert_next_reply(int64_t number)
{
	auto_reply redisReply *reply = NULL;
	assert_int_equal(redis_next_reply(client, &reply, NULL), 0);
	assert_int_equal(reply_int(reply), number);
}

TEST(tickets_and_new_keys_break_no_idle_connection)
{
	assert_int_equal(SSL_new_session_ticket(server), 1);
	assert_int_equal(SSL_do_handshake(server), 1);
	assert_int_equal(SSL_key_update(server, SSL_KEY_UPDATE_REQUESTED), 1);
	assert_int_equal(SSL_do_handshake(server), 1);
	deliver(0);
	assert_false(redis_is_broken(client));

	assert_int_equal(redis_send(client, SLICE("PI"), SLICE("NG"), NULL), 0);
	char heard[5] = "";
	for (int count = 0; count < 4; count++)
		assert_int_equal(SSL_read(server, heard + count, 1), 1);
	assert_string_equal(heard, "PING");

	server_says("-ERR unasked\r\n");
	deliver(0);
	assert_true(redis_is_broken(client));
}

TEST(a_hang_up_behind_tickets_is_noticed)
{
	close_fd(&server_fd);
	assert_true(redis_is_broken(client));
}

TEST(one_wake_up_gives_every_complete_reply_and_waits_for_none)
{
	server_says(":1\r\n");
	server_says(":2\r\n");
	server_says(":3\r\n");
	deliver(1);
	assert_int_equal(redis_receive(client, NULL), 0);
	assert_next_reply(1);
	assert_next_reply(2);
	assert_next_reply(0);
	assert_int_equal(redis_receive(client, NULL), -EAGAIN);
	deliver(0);
	assert_int_equal(redis_receive(client, NULL), 0);
	assert_next_reply(3);
}

TEST(half_a_record_does_not_outlast_the_timeout)
{
	server_says(":1\r\n");
	deliver(1);
	redis_set_timeout(client, 20);
	auto_reply redisReply *reply = NULL;
	assert_int_equal(redis_read(client, &reply, NULL), -ETIMEDOUT);
}

TEST(a_reply_just_before_the_end_counts)
{
	server_says(":1\r\n");
	SSL_shutdown(server);
	deliver(0);
	auto_reply redisReply *reply = NULL;
	assert_int_equal(redis_read(client, &reply, NULL), 0);
	assert_int_equal(reply_int(reply), 1);
	assert_true(redis_is_broken(client));
}

TEST(sending_to_a_server_that_has_gone_raises_no_signal)
{
	signal(SIGPIPE, SIG_DFL);
	close_fd(&server_fd);
	assert_int_equal(redis_send(client, SLICE("PING"), SLICE(""), NULL), -EPIPE);
}

TEST(a_name_that_would_match_many_certificates_is_refused)
{
	SSL_CTX *context = SSL_get_SSL_CTX(server);
	CLEANUP(tls_session_free) struct tls_session *session = NULL;
	assert_int_equal(tls_session_new(context, "", &session, NULL), -ENOTCONN);
	assert_int_equal(tls_session_new(context, ".", &session, NULL), -ENOTCONN);
	assert_int_equal(tls_session_new(context, ".test", &session, NULL), -ENOTCONN);
	assert_int_equal(tls_session_new(context, "redis.test.", &session, NULL), 0);
}

#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, connect_pair, close_pair)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONNECTED(tickets_and_new_keys_break_no_idle_connection),
		CONNECTED(a_hang_up_behind_tickets_is_noticed),
		CONNECTED(one_wake_up_gives_every_complete_reply_and_waits_for_none),
		CONNECTED(half_a_record_does_not_outlast_the_timeout),
		CONNECTED(a_reply_just_before_the_end_counts),
		CONNECTED(sending_to_a_server_that_has_gone_raises_no_signal),
		CONNECTED(a_name_that_would_match_many_certificates_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
