FROM cee-gcc:latest
# Programs are linked dynamically, which is much quicker, so the static libraries stay out.
RUN printf '%s\n' 'path-exclude=/usr/lib/*/libHS*.a' >/etc/dpkg/dpkg.cfg.d/ghc \
 && cee-install ghc \
 && ghc --numeric-version >/etc/cee-version
COPY compile-haskell /usr/local/bin/
