# What Kotlin and Scala share: finding the class to run among those compiled, and running it.
FROM cee-jdk:latest
COPY FindMain.java /tmp/
RUN javac -XDstringConcat=inline -d /usr/local/lib/find-main /tmp/FindMain.java \
 && rm /tmp/FindMain.java
COPY find-main run-main /usr/local/bin/
