/* Weak fallbacks for subcommands whose files are not in the build. */
#include "cli/commands.h"
__attribute__((weak)) const char cli_serve_help[] = "";
__attribute__((weak)) int cli_serve(UNUSED int argc, char **argv,
				    UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_api_help[] = "";
__attribute__((weak)) int cli_api(UNUSED int argc, char **argv,
				  UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_worker_help[] = "";
__attribute__((weak)) int cli_worker(UNUSED int argc, char **argv,
				     UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_redis_help[] = "";
__attribute__((weak)) int cli_redis(UNUSED int argc, char **argv,
				    UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_nginx_help[] = "";
__attribute__((weak)) int cli_nginx(UNUSED int argc, char **argv,
				    UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_run_help[] = "";
__attribute__((weak)) int cli_run(UNUSED int argc, char **argv,
				  UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_verify_help[] = "";
__attribute__((weak)) int cli_verify(UNUSED int argc, char **argv,
				     UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_images_help[] = "";
__attribute__((weak)) int cli_images(UNUSED int argc, char **argv,
				     UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_keys_help[] = "";
__attribute__((weak)) int cli_keys(UNUSED int argc, char **argv,
				   UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_dead_letters_help[] = "";
__attribute__((weak)) int cli_dead_letters(UNUSED int argc, char **argv,
					   UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
__attribute__((weak)) const char cli_doctor_help[] = "";
__attribute__((weak)) int cli_doctor(UNUSED int argc, char **argv,
				     UNUSED const struct settings *settings)
{
	return cli_fail("%s is not in this build", argv[0]);
}
