# What C and C++ share.
FROM cee-gcc:latest
RUN cee-install make
COPY stdout-buffering.c /tmp/
# GCC's specs file adds the object to every program, so also to one that a Makefile links.
RUN gcc -O2 -fPIC -c -o /usr/local/lib/stdout-buffering.o /tmp/stdout-buffering.c \
 && gcc -dumpspecs \
        | sed '/^\*startfile:$/{n;s|$| %{!shared:/usr/local/lib/stdout-buffering.o}|}' >/tmp/specs \
 && mv /tmp/specs "$(dirname "$(gcc -print-libgcc-file-name)")/" \
 && rm /tmp/stdout-buffering.c
COPY compile-all /usr/local/bin/
