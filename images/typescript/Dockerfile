FROM cee-cc:latest AS stack
RUN gcc -shared -o /large-stack.so /usr/local/lib/large-stack.o

FROM cee-conda-typescript:latest
ENV DENO_DIR=/tmp/deno DENO_NO_UPDATE_CHECK=1
RUN ln -s /opt/conda/bin/deno /usr/local/bin/ \
 && deno --version | sed -n 's/^deno \([^ ]*\).*/\1/p' >/etc/cee-version
COPY require.js /usr/local/lib/
COPY --from=stack /large-stack.so /usr/local/lib/
COPY run-deno /usr/local/bin/
