# What C and C++ share.
FROM cee-gcc:latest
COPY line-buffer.c /tmp/
RUN gcc -O2 -c -o /usr/local/lib/line-buffer.o /tmp/line-buffer.c \
 && rm /tmp/line-buffer.c
COPY compile-all /usr/local/bin/
