FROM cee-gcc:latest
# Programs are linked dynamically, which is much quicker, so the static libraries stay out.
RUN printf '%s\n' 'path-exclude=/usr/lib/*/libHS*.a' >/etc/dpkg/dpkg.cfg.d/ghc \
 && cee-install ghc \
 && ghc --numeric-version >/etc/cee-version
COPY stack-limit.c /tmp/
RUN ghc -O -dynamic -fPIC -c -o /usr/local/lib/stack-limit.o /tmp/stack-limit.c \
 && rm /tmp/stack-limit.c
COPY CeeLaunch.hs /usr/local/lib/
COPY compile-haskell /usr/local/bin/
