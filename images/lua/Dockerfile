FROM cee-base:latest
RUN cee-install lua5.4 \
 && lua -v | cut -d ' ' -f 2 >/etc/cee-version
# As on a terminal, a finished line survives a kill.
ENV LUA_INIT="io.stdout:setvbuf('line')"
