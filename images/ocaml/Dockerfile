FROM cee-cc:latest
RUN printf 'path-exclude=/usr/lib/*/ocaml/*%s\n' .cmt .cmti '/compiler-libs/*' \
        >/etc/dpkg/dpkg.cfg.d/ocaml \
 && cee-install ocaml ocaml-findlib libzarith-ocaml-dev \
 && ocamlopt -version >/etc/cee-version
COPY cee_start.ml /usr/local/lib/cee/
RUN cd /usr/local/lib/cee && ocamlfind ocamlopt -package unix -c cee_start.ml
COPY compile-ocaml /usr/local/bin/
