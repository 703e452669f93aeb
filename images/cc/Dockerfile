# What C and C++ share.
FROM cee-gcc:latest
RUN cee-install make
COPY large-stack.c stdout-buffering.c /tmp/
# GCC's specs file adds the objects to every program, so also to one that a Makefile links.
RUN cd /usr/local/lib \
 && gcc -O2 -fPIC -c /tmp/large-stack.c /tmp/stdout-buffering.c \
 && objects="$PWD/large-stack.o $PWD/stdout-buffering.o" \
 && gcc -dumpspecs | sed "/^\*startfile:\$/{n;s|\$| %{!shared:$objects}|}" >/tmp/specs \
 && mv /tmp/specs "$(dirname "$(gcc -print-libgcc-file-name)")/" \
 && rm /tmp/*.c
COPY compile-all /usr/local/bin/
