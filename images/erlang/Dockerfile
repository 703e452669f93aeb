FROM cee-beam:latest
# The headers of OTP's applications, such as eunit.hrl.
RUN cee-install erlang-dev
COPY cee_launch.erl /tmp/
RUN mkdir -p /usr/local/lib/erlang \
 && erlc -Werror -o /usr/local/lib/erlang /tmp/cee_launch.erl \
 && rm /tmp/cee_launch.erl \
 && cat /usr/lib/erlang/releases/*/OTP_VERSION >/etc/cee-version
COPY compile-erlang run-erlang /usr/local/bin/
