# conda-packages says --no-deps, as the JDK is Debian's.
FROM cee-conda-kotlin:latest AS conda
RUN cd /opt/conda/libexec/kotlin/lib \
 && mkdir -p /out/kotlin/lib /out/libraries \
 && for jar in kotlin-stdlib kotlin-reflect kotlin-test kotlinx-coroutines-core-jvm; do \
        mv $jar.jar /out/kotlin/lib/ && ln -s ../kotlin/lib/$jar.jar /out/libraries/ || exit; \
    done \
 && mv kotlin-compiler.jar kotlin-script-runtime.jar annotations-*.jar /out/kotlin/lib/ \
 && ls /opt/conda/conda-meta | sed -n 's/^kotlin-\([^-]*\)-.*/\1/p' >/out/kotlin/version

FROM cee-waiting-compiler:latest AS waiting

FROM cee-jvm-main:latest
COPY --from=waiting /waiting-compiler/ /usr/local/lib/
COPY --from=conda /out /opt
COPY kotlinc /usr/local/bin/
COPY Training.kt /tmp/
# The compiler starts from the classes that it loaded for this program.
RUN cd /tmp \
 && javac -d serve /usr/local/lib/ServeMain.java \
 && jar --create --file /opt/kotlin/serve.jar -C serve . \
 && CEE_MEMORY_MB=1024 CLASS_CACHE=-XX:AOTCacheOutput kotlinc Training.kt \
 && test -s /opt/kotlin/compiler.aot \
 && mv /opt/kotlin/version /etc/cee-version \
 && find /tmp -mindepth 1 -delete
COPY Rehearsal.kt /opt/kotlin/
COPY compile-kotlin /usr/local/bin/
