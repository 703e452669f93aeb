FROM cee-base:latest
RUN cee-install mono-mcs mono-runtime libmono-system-numerics4.0-cil libmono-system-data4.0-cil \
        libmono-system-xml-linq4.0-cil libmono-system-runtime-serialization4.0-cil \
        libmono-system-net-http4.0-cil libmono-system-drawing4.0-cil \
 && mono --version=number >/etc/cee-version
# Machine code for the compiler and the core library, which every start would otherwise make anew.
RUN mono --aot /usr/lib/mono/4.5/mscorlib.dll /usr/lib/mono/4.5/mcs.exe
COPY compile-mono run-mono /usr/local/bin/
