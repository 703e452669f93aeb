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

struct port_list ports_of(const struct settings *settings)
{
	return (struct port_list){
		{ { "PORT", (int)settings->port }, { "JUDGE0_PORT", (int)settings->judge0_port } },
		settings->judge0_port ? 2 : 1,
	};
}

static int try_bind(const struct addrinfo *address)
{
	auto_close int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int on = 1;
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(fd, address->ai_addr, address->ai_addrlen) < 0)
		return -errno;
	return 0;
}

static int port_in_use(const struct settings *settings, struct port port, struct error *err)
{
	return error_set(err, EADDRINUSE, "%s: port %d on %s is already in use; choose another",
			 port.setting, port.number, settings->listen_address);
}

static int resolve(const struct settings *settings, struct port port, struct addrinfo **out,
		   struct error *err)
{
	auto_free char *service = xasprintf("%d", port.number);
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	int rc = getaddrinfo(settings->listen_address, service, &hints, out);
	return rc == 0 ? 0 : error_set(err, EINVAL, "LISTEN_ADDRESS: %s", gai_strerror(rc));
}

static int cannot_listen(const struct settings *settings, struct port port, int code,
			 struct error *err)
{
	if (code == -EADDRINUSE)
		return port_in_use(settings, port, err);
	return error_set(err, code, "LISTEN_ADDRESS and %s: cannot listen on %s port %d: %s",
			 port.setting, settings->listen_address, port.number, strerror(-code));
}

int port_check(const struct settings *settings, struct port port, struct error *err)
{
	struct addrinfo *address = NULL;
	int rc = resolve(settings, port, &address, err);
	if (rc < 0)
		return rc;
	int64_t deadline_ms = clock_ms() + PORT_WAIT_MS;
	while ((rc = try_bind(address)) == -EADDRINUSE && clock_left_ms(deadline_ms) > 0)
		clock_sleep_ms(20);
	freeaddrinfo(address);
	return rc < 0 ? cannot_listen(settings, port, rc, err) : 0;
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

int port_listen(const struct settings *settings, struct port port, struct error *err)
{
	struct addrinfo *address = NULL;
	int rc = resolve(settings, port, &address, err);
	if (rc < 0)
		return rc;
	int fd = try_listen(address);
	freeaddrinfo(address);
	return fd < 0 ? cannot_listen(settings, port, fd, err) : fd;
}

int port_claim(const struct settings *settings, struct error *err)
{
	/* The lock is an abstract socket, since its name, like a port, is per network namespace. */
	const struct port_list ports = ports_of(settings);
	const struct port port = ports.items[0];
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "cee %s %d",
		 settings->listen_address, port.number);
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&name, sizeof(name)) < 0)
		return errno == EADDRINUSE ? port_in_use(settings, port, err)
					   : error_errno(err, "cannot claim the port");
	int rc = 0;
	for (size_t i = 0; i < ports.count && rc == 0; i++)
		rc = port_check(settings, ports.items[i], err);
	return rc < 0 ? rc : take_fd(&fd);
}
