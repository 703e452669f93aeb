FROM cee-gcc:latest
# Programs are linked dynamically, which is much quicker, so the static libraries stay out.
RUN printf '%s\n' 'path-exclude=/usr/lib/*/libHS*.a' >/etc/dpkg/dpkg.cfg.d/ghc \
 && cee-install ghc \
 && ghc --numeric-version >/etc/cee-version
COPY limits.c /tmp/
RUN ghc -O -dynamic -fPIC -c -o /usr/local/lib/limits.o /tmp/limits.c \
 && rm /tmp/limits.c
COPY CeeLaunch.hs /usr/local/lib/
COPY compile-haskell /usr/local/bin/
