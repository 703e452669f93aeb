FROM cee-gcc:latest AS stack
COPY deep-stack.c /tmp/
RUN gcc -O2 -shared -fPIC -o /deep-stack.so /tmp/deep-stack.c

FROM cee-conda-dart:latest
RUN ln -s /opt/conda/bin/dart /usr/local/bin/ \
 && dart --version | cut -d ' ' -f 4 >/etc/cee-version
COPY --from=stack /deep-stack.so /usr/local/lib/
COPY compile-dart run-dart /usr/local/bin/
