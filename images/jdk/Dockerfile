# The JDK, shared by Java and Clojure.
FROM cee-base:latest
RUN printf 'path-exclude=/usr/lib/jvm/*/%s\n' 'jmods/*' 'lib/server/*nocoops*.jsa' \
        >/etc/dpkg/dpkg.cfg.d/jdk \
 && cee-install openjdk-25-jdk-headless
COPY run-jvm /usr/local/bin/
