/* `cee tables`: prints the tables that are compiled into the program, for tests and tools. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "store/scripts.h"

const char cli_tables_help[] =
	"Usage: cee tables scripts          the names of the Redis scripts, one a line\n"
	"       cee tables script NAME      one script's Lua, exactly as it is sent to Redis\n";

static int write_output(const struct buf *text)
{
	if (fwrite(buf_text(text), 1, text->len, stdout) != text->len || fflush(stdout) != 0)
		return report_failure("cannot write the output: %s", strerror(errno));
	return 0;
}

static int print_script_names(void)
{
	auto_buf struct buf names = { 0 };
	for (size_t i = 0; store_scripts[i]; i++)
		buf_printf(&names, "%s\n", store_scripts[i]->name);
	return write_output(&names);
}

static int print_script(const char *name)
{
	for (size_t i = 0; store_scripts[i]; i++) {
		if (strcmp(store_scripts[i]->name, name) != 0)
			continue;
		auto_buf struct buf source = { 0 };
		script_source(store_scripts[i], &source);
		return write_output(&source);
	}
	return report_bad_usage("there is no script \"%s\"; `cee tables scripts` lists them", name);
}

int cli_tables(int argc, char **argv, UNUSED const struct settings *settings)
{
	if (argc < 2)
		return report_bad_usage("tables needs the name of a table");
	const char *name = argv[1];
	if (strcmp(name, "script") == 0)
		return argc == 3 ? print_script(argv[2])
				 : report_bad_usage("tables script takes one script's name");
	if (argc > 2)
		return report_bad_usage("tables %s does not take \"%s\"", name, argv[2]);
	if (strcmp(name, "scripts") == 0)
		return print_script_names();
	return report_bad_usage("there is no table \"%s\"", name);
}
