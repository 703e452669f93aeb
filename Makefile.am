# One non-recursive makefile. Each part adds its files from mk/, with +=, to:
#
#   libcee_a_SOURCES   code and headers that the program and the tests share
#   cee_SOURCES        subcommands
#   UNIT_TESTS         tests/unit/test_NAME, built from the .c file of that name
#   FUZZ_TARGETS       tests/fuzz/NAME, likewise
#   EXTRA_DIST         other files that the build reads
#
# All of bench/, docs/, scripts/ and tests/ is distributed without being listed.

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src $(DEPS_CFLAGS) \
	-DCEE_BINDIR='"$(bindir)"' -DCEE_DATADIR='"$(pkgdatadir)"' \
	-DCEE_LIBEXECDIR='"$(pkglibexecdir)"' -DCEE_SYSCONFDIR='"$(sysconfdir)"'
# The assembler's path is for the files that EMBED() takes in.
AM_CFLAGS = $(WARNING_CFLAGS) $(HARDENING_CFLAGS) $(SANITIZER_CFLAGS) -Wa,-I$(srcdir)
AM_LDFLAGS = -pie $(HARDENING_LDFLAGS) -Wl,--as-needed
AR_FLAGS = cr
ARFLAGS = cr
LDADD = libcee.a $(DEPS_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS = cee
noinst_LIBRARIES = libcee.a
cee_SOURCES = src/cli/commands.h src/cli/main.c src/cli/messages.c
cee_LDADD = libcee.a $(DEPS_LIBS)
libcee_a_SOURCES =
UNIT_TESTS =
FUZZ_TARGETS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md .clang-format .clang-tidy .flake8 .luacheckrc pytest.ini

include mk/base.am
include mk/sandbox.am
include mk/native.am
include mk/store.am
include mk/history.am
include mk/api.am
include mk/images.am
include mk/web.am
include mk/ops.am

check_PROGRAMS =
if HAVE_CMOCKA
check_PROGRAMS += $(UNIT_TESTS)
TESTS = $(UNIT_TESTS)
else
check-local:
	@echo 'The unit tests need cmocka: install it and run configure again.' >&2; exit 1
endif

if FUZZERS
check_PROGRAMS += $(FUZZ_TARGETS)
$(FUZZ_TARGETS): private AM_LDFLAGS += -fsanitize=fuzzer
endif

# The compiler's view of a source file, for scripts/lint.
print-lint-flags:
	@echo -std=gnu11 -D_GNU_SOURCE -include $(abs_builddir)/config.h -I$(abs_srcdir)/src \
		$(DEPS_CFLAGS) -DCEE_BINDIR='""' -DCEE_DATADIR='""' -DCEE_LIBEXECDIR='""' \
		-DCEE_SYSCONFDIR='""'
.PHONY: print-lint-flags

EXTRA_DIST += bench docs scripts tests

dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \
		-o -name '*.trs' -o -name 'test_*.log' \) -prune -exec rm -rf {} +
	cd $(distdir) && rm -f $(UNIT_TESTS) $(FUZZ_TARGETS)
