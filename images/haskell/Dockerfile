FROM cee-gcc:latest
# Programs are linked dynamically, which is much quicker, so the static libraries stay out.
RUN printf '%s\n' 'path-exclude=/usr/lib/*/libHS*.a' >/etc/dpkg/dpkg.cfg.d/ghc \
 && cee-install ghc libghc-hunit-dev libghc-quickcheck2-dev libghc-random-dev libghc-split-dev \
        libghc-unordered-containers-dev libghc-vector-dev \
 && ghc --numeric-version >/etc/cee-version
COPY stack-limit.c stdout-rescue.c /tmp/
RUN cd /tmp \
 && ghc -O -dynamic -fPIC -c stack-limit.c stdout-rescue.c \
 && ld -r -o /usr/local/lib/cee-launch.o stack-limit.o stdout-rescue.o \
 && find /tmp -mindepth 1 -delete
COPY CeeLaunch.hs /usr/local/lib/
COPY compile-haskell /usr/local/bin/
