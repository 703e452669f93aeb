AC_INIT([cee], [0.2.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_PROG_MKDIR_P
PKG_PROG_PKG_CONFIG

# Not from hiredis_ssl, which Debian 12's hiredis lacks.
AC_MSG_CHECKING([where TLS for Redis comes from])
PKG_CHECK_EXISTS([libssl >= 3.0],
	[AC_MSG_RESULT([OpenSSL's libssl $($PKG_CONFIG --modversion libssl); hiredis needs none])],
	[AC_MSG_RESULT([nowhere])
	AC_MSG_ERROR([TLS for Redis needs libssl 3.0 or later (libssl-dev or openssl-devel)])])

PKG_CHECK_MODULES([DEPS], [libcjson hiredis libcurl uuid libpq libseccomp libcrypto libsystemd
	libarchive zlib yaml-0.1 expat])
PKG_CHECK_MODULES([LAUNCHER], [libcjson libcurl libseccomp libcrypto libsystemd])
AC_CHECK_HEADER([fcgiapp.h], [], [AC_MSG_ERROR([libfcgi's headers are missing (libfcgi-dev or fcgi-devel)])])
# Where expat has this, it warns of the older form.
AC_CHECK_DECLS([XML_GetCurrentLineNumber64], [], [], [[#include <expat.h>]])
DEPS_LIBS="$($PKG_CONFIG --libs libssl) $DEPS_LIBS -lfcgi -lm"
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan])])
AC_ARG_ENABLE([fuzzers],
	[AS_HELP_STRING([--enable-fuzzers], [build the libFuzzer targets, with sanitizers (needs clang)])])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])

WARNING_CFLAGS="-std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes"
WARNING_CFLAGS="$WARNING_CFLAGS -Wmissing-prototypes -Wpointer-arith -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])

HARDENING_CFLAGS="-fPIE -fstack-protector-strong -fstack-clash-protection"
HARDENING_LDFLAGS="-Wl,-z,relro,-z,now,-z,noexecstack"

SANITIZER_CFLAGS=
AS_IF([test "$enable_sanitizers" = yes || test "$enable_fuzzers" = yes],
	[SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AS_IF([test "$enable_fuzzers" = yes], [SANITIZER_CFLAGS="$SANITIZER_CFLAGS -fsanitize=fuzzer-no-link"])

# Fortifying needs optimisation, hides faults from AddressSanitizer, and may be the distribution's.
AC_MSG_CHECKING([whether to define _FORTIFY_SOURCE])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined _FORTIFY_SOURCE || !defined __OPTIMIZE__
#error
#endif
int fortify;
]])], [fortify=yes], [fortify=no])
AS_IF([test -n "$SANITIZER_CFLAGS"], [fortify=no])
AC_MSG_RESULT([$fortify])
AS_IF([test "$fortify" = yes], [HARDENING_CFLAGS="$HARDENING_CFLAGS -D_FORTIFY_SOURCE=2"])

AC_SUBST([WARNING_CFLAGS])
AC_SUBST([HARDENING_CFLAGS])
AC_SUBST([HARDENING_LDFLAGS])
AC_SUBST([SANITIZER_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
