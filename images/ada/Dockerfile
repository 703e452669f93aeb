FROM cee-cc:latest
RUN cee-install gnat \
 && gcc -dumpfullversion >/etc/cee-version
COPY compile-ada /usr/local/bin/
