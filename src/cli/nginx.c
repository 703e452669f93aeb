/* `cee nginx`: puts cee behind the system's nginx. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "host/nginx_site.h"

const char cli_nginx_help[] =
	"Usage: cee nginx install [--prefix PATH]\n"
	"       cee nginx refresh | remove\n"
	"       cee nginx print [--prefix PATH | --http]\n"
	"\n"
	"  install        add a site on LISTEN_ADDRESS and PORT, test nginx and reload it\n"
	"  refresh        write what is installed again, after a change of settings\n"
	"  remove         take it all out\n"
	"  print          write the site to stdout instead\n"
	"\n"
	"  --prefix PATH  a snippet instead of the site, which mounts cee under PATH in the\n"
	"                 server block that includes it\n"
	"  --http         the part of the snippet that belongs in the http block\n"
	"  --dir DIR      the folder of nginx.conf (default: " NGINX_SYSTEM_DIR ")\n";

static int print_form(const struct nginx_site *site, const char *prefix, bool http,
		      struct error *err)
{
	enum nginx_form form = prefix ? NGINX_SNIPPET : NGINX_SITE;
	auto_buf struct buf text = { 0 };
	int rc = nginx_site_render(site, http ? NGINX_SNIPPET_HTTP : form, prefix, &text, err);
	if (rc == 0 && (fputs(buf_text(&text), stdout) < 0 || fflush(stdout) != 0))
		return error_errno(err, "cannot write to stdout");
	return rc;
}

int cli_nginx(int argc, char **argv, const struct settings *settings)
{
	static const struct option options[] = {
		{ "prefix", required_argument, NULL, 'p' },
		{ "http", no_argument, NULL, 'H' },
		{ "dir", required_argument, NULL, 'd' },
		{ 0 },
	};
	const char *dir = NGINX_SYSTEM_DIR;
	const char *prefix = NULL;
	bool http = false;
	opterr = 0;
	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option == 'p')
			prefix = *optarg ? optarg : "/";
		else if (option == 'd')
			dir = optarg;
		else if (option == 'H')
			http = true;
		else
			return report_bad_usage("nginx: bad option \"%s\"", argv[optind - 1]);
	}

	const char *action = optind == argc - 1 ? argv[optind] : "";
	/* Make --dir absolute, since nginx would resolve a relative path against its own prefix. */
	auto_free char *absolute = realpath(dir, NULL);
	const struct nginx_site site = { settings, absolute && *dir != '/' ? absolute : dir };
	struct error err;
	int rc = 0;
	if (strcmp(action, "print") == 0)
		rc = print_form(&site, prefix, http, &err);
	else if (strcmp(action, "install") == 0 && !http)
		rc = nginx_site_install(&site, prefix, &err);
	else if (strcmp(action, "refresh") == 0 && !http && !prefix)
		rc = nginx_site_refresh(&site, &err);
	else if (strcmp(action, "remove") == 0 && !http && !prefix)
		rc = nginx_site_remove(&site, &err);
	else
		return report_bad_usage(
			"nginx takes install, refresh, remove or print, with its options");
	return rc < 0 ? report_failure("%s", err.message) : 0;
}
