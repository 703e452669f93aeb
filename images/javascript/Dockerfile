FROM cee-cc:latest AS stack
RUN gcc -shared -o /large-stack.so /usr/local/lib/large-stack.o

FROM cee-base:latest
RUN cee-install nodejs \
 && node -p process.versions.node >/etc/cee-version
COPY blocking-output.js wait-for-job.js /usr/local/lib/
COPY --from=stack /large-stack.so /usr/local/lib/
COPY run-node /usr/local/bin/
