FROM cee-gcc:latest
RUN cee-install rustc \
 && rustc --version | cut -d ' ' -f 2 >/etc/cee-version
COPY rustc /usr/local/bin/
