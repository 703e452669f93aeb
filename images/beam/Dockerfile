# The Erlang machine, shared by Erlang and Elixir.
FROM cee-base:latest
RUN cee-install erlang-base erlang-crypto erlang-eunit erlang-inets erlang-mnesia \
        erlang-parsetools erlang-runtime-tools erlang-ssl erlang-syntax-tools erlang-tools \
        erlang-xmerl
# One scheduler of each kind, not one for each of the host's cores, and no spinning while idle. The
# JIT's code is mapped once: gVisor would count all of a double mapping's 128 MB as used.
# ERL_AFLAGS come before the command line, so that a request's own flags win.
ENV ERL_AFLAGS="+S 1:1 +SDcpu 1:1 +SDio 1 +sbwt none +sbwtdcpu none +sbwtdio none \
+JMsingle true +Q 1024 +P 262144" \
    ERL_CRASH_DUMP_SECONDS=0
