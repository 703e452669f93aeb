FROM cee-jdk:latest
RUN cee-install libclojure-java
COPY Launch.java /tmp/
# Debian ships the specs of ns and defn as source, which each run would compile. Every run starts
# from the classes that the last command here loaded.
RUN cd /tmp \
 && jars=$(ls /usr/share/java/clojure.jar /usr/share/java/spec.alpha.jar \
        /usr/share/java/core.specs.alpha.jar) \
 && echo /usr/local/lib/launch.jar $jars | tr ' ' : >/usr/local/lib/clojure.classpath \
 && javac -cp /usr/share/java/clojure.jar -d classes Launch.java \
 && java -Dclojure.compile.path=classes -cp "classes:$(cat /usr/local/lib/clojure.classpath)" \
        clojure.lang.Compile clojure.core.specs.alpha \
 && jar --create --file /usr/local/lib/launch.jar -C classes . \
 && java -XX:+UseSerialGC -XX:AOTCacheOutput=/usr/local/lib/clojure.aot \
        -cp "$(cat /usr/local/lib/clojure.classpath)" Launch -e \
        '(ns training (:require clojure.pprint clojure.set clojure.string clojure.math)) \
         (defn save [text] (let [[path] ["/etc/cee-version"]] (spit path (str text "\n")))) \
         (save (clojure-version))' \
 && find /tmp -mindepth 1 -delete
COPY run-clojure /usr/local/bin/
