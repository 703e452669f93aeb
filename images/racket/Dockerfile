FROM cee-base:latest
# The manuals' sources and the programs that need a screen stay out.
RUN printf 'path-exclude=/usr/*/racket/pkgs/%s/*\n' '*-doc' drracket games frtime macro-debugger \
        'redex-*' 'slideshow-*' >/etc/dpkg/dpkg.cfg.d/racket \
 && cee-install racket \
 && racket -n -l racket/base -e '(displayln (version))' >/etc/cee-version
# racket/draw loads these, and the student languages load racket/draw.
RUN cee-install libjpeg62-turbo libpangocairo-1.0-0
COPY compile.rkt start.rkt /usr/local/lib/cee/
RUN racket -u /usr/local/lib/cee/compile.rkt /usr/local/lib/cee/*.rkt
# Files get new times when they are copied into a sandbox, so times say nothing about them.
# Without TMPDIR, Racket would choose /var/tmp, which is read-only.
ENV PLT_COMPILED_FILE_CHECK=exists TMPDIR=/tmp
