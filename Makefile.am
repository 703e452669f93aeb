# One non-recursive makefile. Each folder of src/ has a file in mk/, which adds to:
#
#   libcee_a_SOURCES   code and headers that the program and the tests share
#   UNIT_TESTS         tests/unit/test_NAME, built from the .c file of that name
#   FUZZ_TARGETS       tests/fuzz/NAME, likewise
#   EXTRA_DIST         other files that the build reads

# The assembler's path is for the files that EMBED() takes in.
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -Wa,-I$(srcdir) $(DEPS_CFLAGS) \
	-DCEE_BINDIR='"$(bindir)"' -DCEE_DATADIR='"$(pkgdatadir)"' \
	-DCEE_LIBEXECDIR='"$(pkglibexecdir)"' -DCEE_SYSCONFDIR='"$(sysconfdir)"'
AM_CFLAGS = $(WARNING_CFLAGS) $(HARDENING_CFLAGS) $(SANITIZER_CFLAGS) -pthread
# Under -flto, the assembler runs as the program is linked.
AM_LDFLAGS = -pie $(HARDENING_LDFLAGS) -Wl,--as-needed -Wa,-I$(srcdir)
AR_FLAGS = cr
ARFLAGS = cr
LDADD = libcee.a $(DEPS_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS = cee
noinst_LIBRARIES = libcee.a
cee_LDADD = libcee.a $(DEPS_LIBS)
libcee_a_SOURCES =
UNIT_TESTS =
FUZZ_TARGETS =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE README.md SECURITY.md \
	.ci/run .clang-format .clang-tidy .flake8 .luacheckrc pytest.ini \
	bench debian docs examples rpm scripts tests

include mk/base.am
include mk/config.am
include mk/job.am
include mk/protocol.am
include mk/judge.am
include mk/store.am
include mk/supervisor.am
include mk/launcher.am
include mk/callback.am
include mk/worker.am
include mk/http.am
include mk/api.am
include mk/api-jobe.am
include mk/api-mcp.am
include mk/api-piston.am
include mk/api-judge0.am
include mk/host.am
include mk/diagnose.am
include mk/package.am
include mk/client.am
include mk/cli.am
include mk/images.am
include mk/web.am
include mk/system.am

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

dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \
		-o -name '*.trs' -o -name 'test_*.log' \) -prune -exec rm -rf {} +
	cd $(distdir) && rm -f $(UNIT_TESTS) $(FUZZ_TARGETS)
