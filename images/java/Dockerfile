FROM cee-jdk:latest
COPY Compile.java /tmp/
# The compiler is trained on its own source, and starts from the classes that it loaded then.
RUN cd /tmp \
 && javac -d classes Compile.java \
 && jar --create --file /usr/local/lib/compile.jar --main-class Compile -C classes . \
 && java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:AOTCacheOutput=/usr/local/lib/compile.aot \
        -jar /usr/local/lib/compile.jar Compile.java \
 && java --version | sed -n '1s/^[^ ]* \([^ ]*\).*/\1/p' >/etc/cee-version \
 && find /tmp -mindepth 1 -delete
COPY compile-java run-java /usr/local/bin/
