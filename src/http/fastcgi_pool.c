#include "http/fastcgi_pool.h"

#include <sys/epoll.h>

#include "base/log.h"
#include "base/prefork.h"

int pool_open_epoll(int source, void *source_pointer, int *out, struct error *err)
{
	struct epoll_event readable = { EPOLLIN, { .ptr = source_pointer } };
	struct epoll_event stop = { EPOLLIN | EPOLLONESHOT, { .ptr = NULL } };
	*out = epoll_create1(EPOLL_CLOEXEC);
	if (*out < 0 || epoll_ctl(*out, EPOLL_CTL_ADD, prefork_stop_fd(), &stop) < 0 ||
	    epoll_ctl(*out, EPOLL_CTL_ADD, source, &readable) < 0)
		return error_errno(err, "cannot set up epoll");
	return 0;
}

int pool_report_failure(int code, const struct error *err)
{
	log_error("%s", err->message);
	return code == -EINVAL ? PREFORK_EXIT_FATAL : 1;
}
