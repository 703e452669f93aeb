FROM cee-cc:latest
RUN cee-install gnucobol3 \
 && cobc --version | sed -n '1s/.* //p' >/etc/cee-version
COPY xml-version.c /tmp/
RUN gcc -O2 -fPIC -c -o /usr/local/lib/xml-version.o /tmp/xml-version.c && rm /tmp/xml-version.c
COPY compile-cobol /usr/local/bin/
