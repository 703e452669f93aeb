FROM cee-gcc:latest AS streams
COPY standard-streams.c /tmp/
RUN gcc -O2 -shared -fPIC -o /standard-streams.so /tmp/standard-streams.c

FROM cee-base:latest
RUN cee-install php-cli php-bcmath php-gmp php-intl php-mbstring php-sqlite3 php-xml php-zip \
 && php -r 'echo PHP_VERSION, "\n";' >/etc/cee-version
COPY cee.ini /tmp/
RUN mv /tmp/cee.ini "$(php -r 'echo PHP_CONFIG_FILE_SCAN_DIR;')/99-cee.ini"
COPY --from=streams /standard-streams.so /usr/local/lib/
COPY run-php /usr/local/bin/
