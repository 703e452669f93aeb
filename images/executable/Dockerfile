FROM cee-cc:latest AS buffering
RUN gcc -shared -o /stdout-buffering.so /usr/local/lib/stdout-buffering.o

FROM cee-base:latest
# The libraries that GCC links C and C++ programs to. The version is the C library's.
RUN cee-install libatomic1 libgomp1 libquadmath0 libstdc++6 \
 && getconf GNU_LIBC_VERSION | cut -d ' ' -f 2 >/etc/cee-version
COPY --from=buffering /stdout-buffering.so /usr/local/lib/
COPY run-executable /usr/local/bin/
