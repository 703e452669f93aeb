FROM cee-clang:latest
# Looking for leaks needs ptrace, which the sandbox refuses.
ENV LSAN_OPTIONS=detect_leaks=0
