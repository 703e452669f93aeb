FROM cee-cc:latest AS stack

FROM cee-gcc:latest
RUN cee-install rustc \
 && rustc --version | cut -d ' ' -f 2 >/etc/cee-version
COPY --from=stack /usr/local/lib/large-stack.o /usr/local/lib/
COPY rustc /usr/local/bin/
