FROM cee-cc:latest
# With what the standard library links on demand: for big numbers, digests, YAML, XML and zlib.
RUN cee-install crystal libgmp-dev libssl-dev libxml2-dev libyaml-dev zlib1g-dev \
 && crystal env CRYSTAL_VERSION >/etc/cee-version
COPY compile-crystal /usr/local/bin/
# The collector would start a thread for each of the host's cores.
ENV GC_MARKERS=1
