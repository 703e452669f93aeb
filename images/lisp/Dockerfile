FROM cee-base:latest
RUN cee-install sbcl \
 && sbcl --version | grep -oE '[0-9]+(\.[0-9]+)+' >/etc/cee-version
COPY run-lisp /usr/local/bin/
