#include "host/port.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/clock.h"

/* The nginx of an instance that was just killed takes a moment to let go of its port. */
#define PORT_WAIT_MS 500

static int try_bind(const struct addrinfo *address)
{
	auto_close int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int on = 1;
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(fd, address->ai_addr, address->ai_addrlen) < 0)
		return -errno;
	return 0;
}

static int port_in_use(const struct settings *settings, struct error *err)
{
	return error_set(err, EADDRINUSE, "PORT: port %d on %s is already in use; choose another",
			 (int)settings->port, settings->listen_address);
}

static int resolve(const struct settings *settings, struct addrinfo **out, struct error *err)
{
	auto_free char *port = xasprintf("%d", (int)settings->port);
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	int rc = getaddrinfo(settings->listen_address, port, &hints, out);
	return rc == 0 ? 0 : error_set(err, EINVAL, "LISTEN_ADDRESS: %s", gai_strerror(rc));
}

static int cannot_listen(const struct settings *settings, int code, struct error *err)
{
	if (code == -EADDRINUSE)
		return port_in_use(settings, err);
	return error_set(err, code, "LISTEN_ADDRESS and PORT: cannot listen on %s port %d: %s",
			 settings->listen_address, (int)settings->port, strerror(-code));
}

int port_check(const struct settings *settings, struct error *err)
{
	struct addrinfo *address = NULL;
	int rc = resolve(settings, &address, err);
	if (rc < 0)
		return rc;
	int64_t deadline_ms = clock_ms() + PORT_WAIT_MS;
	while ((rc = try_bind(address)) == -EADDRINUSE && clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(20);
	freeaddrinfo(address);
	return rc < 0 ? cannot_listen(settings, rc, err) : 0;
}

static int try_listen(const struct addrinfo *address)
{
	auto_close int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
	int on = 1;
	int off = 0;
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on)) < 0 ||
	    (address->ai_family == AF_INET6 &&
	     setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off)) < 0) ||
	    bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return -errno;
	return take_fd(&fd);
}

int port_listen(const struct settings *settings, struct error *err)
{
	struct addrinfo *address = NULL;
	int rc = resolve(settings, &address, err);
	if (rc < 0)
		return rc;
	int fd = try_listen(address);
	freeaddrinfo(address);
	return fd < 0 ? cannot_listen(settings, fd, err) : fd;
}

int port_claim(const struct settings *settings, struct error *err)
{
	/* The lock is an abstract socket, since its name, like a port, is per network namespace. */
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "cee %s %d",
		 settings->listen_address, (int)settings->port);
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&name, sizeof(name)) < 0)
		return errno == EADDRINUSE ? port_in_use(settings, err)
					   : error_errno(err, "cannot claim the port");
	int rc = port_check(settings, err);
	return rc < 0 ? rc : take_fd(&fd);
}
