FROM cee-cc:latest AS buffering
RUN gcc -shared -o /stdout-buffering.so /usr/local/lib/stdout-buffering.o

FROM cee-base:latest
RUN cee-install iverilog \
 && iverilog -V | sed -n '1s/.*version \([^ ]*\).*/\1/p' >/etc/cee-version
COPY --from=buffering /stdout-buffering.so /usr/local/lib/
COPY compile-verilog run-verilog /usr/local/bin/
