FROM cee-waiting-compiler:latest AS waiting

FROM cee-jdk:latest
# JUnit is unpacked and not installed, since its package would bring a second, older Java.
RUN cd /tmp \
 && apt-get -q -o Acquire::Languages=none -o Acquire::Retries=3 --error-on=any update \
 && apt-get -q -o Acquire::Retries=3 download junit4 junit5 libapiguardian-java libhamcrest-java \
        libopentest4j-java libopentest4j-reporting-java libpicocli-java libunivocity-parsers-java \
 && for package in *.deb; do dpkg-deb --extract "$package" / || exit; done \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin ./*.deb
RUN mkdir /usr/local/lib/junit \
 && for name in junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-vintage-engine \
        junit-platform-commons junit-platform-console junit-platform-engine \
        junit-platform-launcher junit-platform-reporting junit4 hamcrest apiguardian-api \
        opentest4j opentest4j-reporting-events opentest4j-reporting-schema picocli \
        univocity-parsers; do \
        ln -s "$(realpath -e "/usr/share/java/$name.jar")" /usr/local/lib/junit/ || exit; \
    done
COPY --from=waiting /waiting-compiler/ /usr/local/lib/
COPY Compile.java /tmp/
# The compiler is trained on its own source, and starts from the classes that it loaded then.
RUN cd /tmp \
 && javac -d classes Compile.java /usr/local/lib/ServeMain.java \
 && jar --create --file /usr/local/lib/compile.jar --main-class Compile -C classes . \
 && java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:AOTCacheOutput=/usr/local/lib/compile.aot \
        -jar /usr/local/lib/compile.jar Compile.java \
 && java --version | sed -n '1s/^[^ ]* \([^ ]*\).*/\1/p' >/etc/cee-version \
 && find /tmp -mindepth 1 -delete
COPY Rehearsal.java /usr/local/lib/
COPY compile-java junit run-java /usr/local/bin/
