#include "host/images.h"

#include <getopt.h>
#include <string.h>

#include "base/alloc.h"
#include "cli/commands.h"

const char cli_images_help[] =
	"Usage: cee images [list [LANGUAGE...]]\n"
	"       cee images build [OPTION]... LANGUAGE...|all\n"
	"       cee images pull LANGUAGE...|all\n"
	"       cee images export LANGUAGE...|all\n"
	"\n"
	"  list    Show each language's image, its version and whether it is here.\n"
	"  build   Build the images that are missing or out of date.\n"
	"  pull    Fetch the images from the registry that LANGUAGES_CONFIG names.\n"
	"  export  Unpack the images into NATIVE_ROOTFS_DIR for the native backend.\n"
	"          With SANDBOX_BACKEND=native, build and pull do this too.\n"
	"\n"
	"`all` passes over, and names, the languages that the command cannot apply to.\n"
	"\n"
	"Options of build:\n"
	"  --dir DIR      Look for NAME/Dockerfile, for the image cee-NAME, in DIR first.\n"
	"  --base SOURCE  Take Debian from `registry` or `mmdebstrap`; `auto` tries both.\n"
	"  --refresh      Fetch Debian and every package again, to pick up their updates.\n";

static const struct action {
	const char *name;
	int (*run)(const struct images *images);
} actions[] = {
	{ "list", images_list },
	{ "build", images_build },
	{ "pull", images_pull },
	{ "export", images_export },
};

static int parse_options(int argc, char **argv, struct images *images)
{
	static const struct option options[] = {
		{ "dir", required_argument, NULL, 'd' },
		{ "base", required_argument, NULL, 'b' },
		{ "refresh", no_argument, NULL, 'r' },
		{ 0 },
	};
	optind = 0;
	opterr = 0;
	for (int found, at = 0; (found = getopt_long(argc, argv, ":", options, &at)) != -1;) {
		if (found == ':')
			return report_bad_usage("%s needs a value", argv[optind - 1]);
		if (found == '?')
			return report_bad_usage("unknown option %s", argv[optind - 1]);
		strv_push(&images->build_options, xasprintf("--%s", options[at].name));
		if (found != 'r')
			strv_add(&images->build_options, optarg);
		if (found == 'd')
			images->extra_dir = optarg;
	}
	return 0;
}

/* Takes names as separate words or with commas, as `scripts/up --languages` does. */
static int choose_languages(struct images *images, const struct languages *languages, char **words)
{
	auto_strv struct strv names = { 0 };
	for (; *words; words++)
		strv_split(&names, slice_of(*words), ',');
	images->all = names.count == 0 || strv_contains(&names, "all");

	bool wanted[LANGUAGES_MAX] = { 0 };
	for (size_t i = 0; i < names.count; i++) {
		const struct language *language = NULL;
		struct error err;
		if (strcmp(names.items[i], "all") == 0)
			continue;
		if (languages_require(languages, slice_of(names.items[i]), &language, &err) < 0)
			return report_bad_usage("%s", err.message);
		wanted[language - languages->items] = true;
	}
	for (size_t i = 0; i < languages->count; i++)
		if (images->all || wanted[i])
			images->chosen[images->count++] = &languages->items[i];
	return 0;
}

static int run_action(struct images *images, char **words)
{
	const char *name = *words ? *words++ : "list";
	const struct action *action = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (strcmp(name, actions[i].name) == 0)
			action = &actions[i];
	if (!action)
		return report_bad_usage("\"%s\" is none of list, build, pull and export", name);
	if (action->run != images_build && images->build_options.count)
		return report_bad_usage("%s is an option of build", images->build_options.items[0]);
	if (action->run != images_list && !*words)
		return report_bad_usage("name the languages to %s, or `all`", name);

	struct error err;
	auto_languages struct languages languages = { 0 };
	if (languages_load(images->settings, &languages, &err) < 0)
		return report_failure("%s", err.message);
	int status = choose_languages(images, &languages, words);
	if (status)
		return status;
	if (docker_open(images->settings->docker_host, &images->docker, &err) < 0)
		return report_failure("%s", err.message);
	if (action->run != images_list && docker_ping(images->docker, &err) < 0)
		status = report_failure("%s", err.message);
	else
		status = action->run(images);
	docker_close(images->docker);
	return status;
}

int cli_images(int argc, char **argv, const struct settings *settings)
{
	struct images images = { .settings = settings };
	int status = parse_options(argc, argv, &images);
	if (status == 0)
		status = run_action(&images, argv + optind);
	strv_free(&images.build_options);
	return status;
}
