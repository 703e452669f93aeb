FROM cee-cc:latest AS buffering
# Lua unloads its libraries as it ends, and the signal handlers must outlive that.
RUN gcc -shared -z nodelete -o /stdout-buffering.so /usr/local/lib/stdout-buffering.o

FROM cee-base:latest
RUN cee-install lua5.4 \
 && lua -v | cut -d ' ' -f 2 >/etc/cee-version
COPY --from=buffering /stdout-buffering.so /usr/local/lib/
COPY start.lua /usr/local/lib/
ENV LUA_INIT=@/usr/local/lib/start.lua
