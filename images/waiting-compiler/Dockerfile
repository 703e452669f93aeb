# What the compilers that can be started before their job share. Their images copy it from here.
FROM cee-base:latest
COPY ServeMain.cs ServeMain.java waiting-compiler.sh /waiting-compiler/
