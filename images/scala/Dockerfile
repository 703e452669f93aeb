# conda-packages says --no-deps, as the JDK is Debian's. It names 3.4.2 because conda-forge's later
# builds lack the compiler, which they download when they first run.
FROM cee-conda-scala:latest AS conda
RUN cd /opt/conda/libexec/scala3/lib \
 && mkdir -p /out/scala /out/libraries \
 && mv scala-library-*.jar scala3-library_*.jar /out/libraries/ \
 && mv scala3-compiler_*.jar scala3-interfaces-*.jar scala-asm-*.jar tasty-core_*.jar \
        *-interface-*.jar /out/scala/

FROM cee-jvm-main:latest
COPY --from=conda /out /opt
COPY scalac /usr/local/bin/
COPY Training.scala /tmp/
# The compiler starts from the classes that it loaded for this program.
RUN cd /tmp \
 && CEE_MEMORY_MB=1024 CLASS_CACHE=-XX:AOTCacheOutput scalac Training.scala \
 && test -s /opt/scala/compiler.aot \
 && ls /opt/scala | sed -n 's/^scala3-compiler_3-\([0-9.]*\)-.*/\1/p' >/etc/cee-version \
 && find /tmp -mindepth 1 -delete
COPY compile-scala /usr/local/bin/
