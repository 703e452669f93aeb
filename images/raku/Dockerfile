FROM cee-base:latest
RUN cee-install rakudo \
 && raku -e 'put $*RAKU.compiler.version' >/etc/cee-version
COPY run-raku /usr/local/bin/
# Rakudo does not heed NO_COLOR.
ENV RAKUDO_ERROR_COLOR=0
