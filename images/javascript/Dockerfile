FROM cee-base:latest
RUN cee-install nodejs \
 && node -p process.versions.node >/etc/cee-version
COPY blocking-output.js /usr/local/lib/
COPY run-node /usr/local/bin/
