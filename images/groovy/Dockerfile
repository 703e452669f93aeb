# conda-packages says --no-deps, as the JDK is Debian's. What needs a screen, a terminal or a network
# stays out.
FROM cee-conda-groovy:latest AS conda
RUN cd /opt/conda/libexec/groovy/lib \
 && rm ant-* groovy-ant-* groovy-console-* groovy-doc* groovy-groovy* groovy-servlet-* groovy-swing-* \
        groovy-testng-* ivy-* jansi-* javaparser-* jcommander-* jline-* jna-* jquery-* org.abego* \
        qdox-* slf4j-* testng-* groovy.icns

FROM cee-jdk:latest
COPY --from=conda /opt/conda/libexec/groovy/lib /opt/groovy
COPY training.groovy /tmp/
# Every run starts from the classes that were loaded for this script.
RUN cd /tmp \
 && echo /opt/groovy/*.jar | tr ' ' : >/opt/groovy/classpath \
 && java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:AOTCacheOutput=/opt/groovy/groovy.aot \
        -cp "$(cat /opt/groovy/classpath)" groovy.ui.GroovyMain training.groovy \
 && find /tmp -mindepth 1 -delete
COPY run-groovy /usr/local/bin/
