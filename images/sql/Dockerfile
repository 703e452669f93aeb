FROM cee-base:latest
RUN cee-install sqlite3 \
 && sqlite3 :memory: 'SELECT sqlite_version()' >/etc/cee-version
COPY run-sql /usr/local/bin/
