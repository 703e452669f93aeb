FROM cee-base:latest
RUN cee-install swi-prolog-core-packages \
 && swipl --version | cut -d ' ' -f 3 >/etc/cee-version
COPY start.pl /usr/local/lib/
COPY run-prolog /usr/local/bin/
