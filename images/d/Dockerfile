FROM cee-cc:latest
RUN cee-install ldc \
 && ldc2 --version | sed -n '1s/.*(\(.*\)).*/\1/p' >/etc/cee-version
COPY compile-d /usr/local/bin/
