# The C compiler and linker, shared by the languages that link programs.
FROM cee-base:latest
RUN cee-install gcc libc6-dev
