# conda-packages says --no-deps, as the C compiler is Debian's. std/re loads the old PCRE, which
# Debian no longer has.
FROM cee-conda-nim:latest AS conda
RUN cd /opt/conda/nim \
 && mkdir -p /out/bin /out/lib/nim/bin \
 && mv bin/nim /out/lib/nim/bin/ \
 && mv config lib /out/lib/nim/ \
 && ln -s ../lib/nim/bin/nim /out/bin/ \
 && cp -a /opt/conda/lib/libpcre.so.* /out/lib/

FROM cee-cc:latest
COPY --from=conda /out /usr/local
RUN ldconfig \
 && nim --version | sed -n '1s/.*Version \([^ ]*\).*/\1/p' >/etc/cee-version
COPY compile-nim /usr/local/bin/
