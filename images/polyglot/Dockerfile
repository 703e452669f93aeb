# Go's own image has the standard library compiled. Debian spreads it over two folders.
FROM cee-golang:latest AS go
RUN cp -rL /usr/lib/go /go

FROM cee-jdk:latest AS jdk

FROM cee-python-science:latest
COPY --from=jdk /etc/dpkg/dpkg.cfg.d/jdk /etc/dpkg/dpkg.cfg.d/
RUN cee-install gcc g++ libc6-dev make cmake openjdk-25-jdk-headless nodejs mono-mcs mono-runtime \
        libmono-system-numerics4.0-cil perl ruby php-cli php-bcmath php-gmp php-mbstring sqlite3
COPY --from=go /go /usr/lib/go
COPY --from=jdk /usr/local/bin/run-jvm /usr/local/bin/java
COPY javac /usr/local/bin/
COPY go /usr/bin/
