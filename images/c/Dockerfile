FROM cee-cc:latest
RUN gcc -dumpfullversion >/etc/cee-version
