# The JDK, shared by the languages that run on it, with what it needs to draw text into an image.
FROM cee-base:latest
RUN printf 'path-exclude=/usr/lib/jvm/*/%s\n' 'jmods/*' 'lib/server/*nocoops*.jsa' \
        >/etc/dpkg/dpkg.cfg.d/jdk \
 && cee-install openjdk-25-jdk-headless fontconfig fonts-dejavu-core libharfbuzz0b
COPY run-jvm /usr/local/bin/
