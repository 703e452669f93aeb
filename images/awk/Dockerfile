FROM cee-cc:latest AS buffering
RUN gcc -shared -o /stdout-buffering.so /usr/local/lib/stdout-buffering.o

FROM cee-base:latest
RUN cee-install gawk \
 && gawk 'BEGIN { print PROCINFO["version"] }' >/etc/cee-version
COPY --from=buffering /stdout-buffering.so /usr/local/lib/
COPY run-awk /usr/local/bin/
